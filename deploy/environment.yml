# What it takes to build xrayd without root; docs/operations.md has the commands.
name: xrayd
channels: [conda-forge]
dependencies:
  # CUDA 12.8 takes GCC up to 14. The sysroot is the oldest glibc that the program will run on.
  - gcc_linux-64=14
  - gxx_linux-64=14
  - sysroot_linux-64=2.28
  - cuda-nvcc
  - cuda-version=12.8
  - cmake
  - ninja
  - pkg-config
  - python
  - pip
  # The group `build` of packages.txt.
  - bzip2
  - expat
  - isa-l
  - jansson
  - libarchive=*=lgpl* # the other build links LZO, which is GPL and would go into a wheel
  - libiconv
  - libmicrohttpd
  - libpng
  - libutf8proc
  - libxraylib
  - liblzma-devel
  - lz4-c
  - nettle
  - xxhash
  - zlib
  - zstd
  # libarchive needs it. This build has no ICU, which would make a wheel need a recent libstdc++.
  - libxml2=2.15.4=ha7a5771*
