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
  - libarchive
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
