package:
  name: warpt
  version: 0.1.0

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    content:
      - cmake -S . -B build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX=$PREFIX
      - cmake --build build -j $CPU_COUNT --target warpt -- -k 0
      - cmake --install build
      # The Python package shares that command, which then starts without waiting for Python.
      - cp -r python/warpt python/_warpt_command $SP_DIR
      - mkdir -p $SP_DIR/warpt/_native/bin
      - ln -sr $PREFIX/bin/warpt $SP_DIR/warpt/_native/bin

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - clang
    - cmake
    - glslang
    - ninja
    - pkg-config
  host:
    - cli11
    - fmt
    - libarchive
    - libboost-headers
    - libcurl
    - libhwloc
    - libhwy
    - libiconv
    - libsqlite
    - liburing
    - libutf8proc
    - libvulkan-headers
    - ncurses
    - nlohmann_json
    - opencl-headers
    - openssl
    - pugixml
    - python
    - simdjson
    - tomlplusplus
    - yaml-cpp
    - zstd
    # hwloc.pc requires their .pc files.
    - liblzma-devel
    - libxml2-devel
    - zlib
  run:
    - python
  ignore_run_exports:
    from_package:
      # Nothing links to these.
      - libhwy
      - liblzma-devel
      - libxml2-devel
      - zlib

tests:
  - script:
      - warpt --version
      - warpt snapshot -o machine.tar.gz
      - warpt list --root machine.tar.gz
      - python -m warpt --version

about:
  summary: What a machine has, whether it is healthy, how fast it is and whether it holds load
