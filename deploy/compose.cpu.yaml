# Takes the GPU out of compose.yaml, for a host that has none.
services:
  xrayd:
    deploy: !reset null
