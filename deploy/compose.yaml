# openssl rand -hex 32 > deploy/token
# docker compose -f deploy/compose.yaml up
#
# The container's user (10001) must be able to read the token. Without a GPU, add -f deploy/compose.cpu.yaml.
name: xrayd

services:
  xrayd:
    build: ..
    image: xrayd
    ports:
      - 127.0.0.1:8080:8080
    environment:
      XRAYD_TOKEN_FILE: /run/secrets/token
    secrets: [token]
    volumes:
      - data:/data
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 130s # longer than --drain-timeout
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

secrets:
  token:
    file: ./token

volumes:
  data:
