# One build, split into the command line, the window and the Python package. packaging/build.sh runs it.
context:
  version: ${{ env.get("APR_VERSION") }}

recipe:
  name: apr-studio
  version: ${{ version }}

outputs:
  - staging:
      name: apr-studio-build
    source:
      path: ../..
    build:
      script: build.sh
    requirements:
      build:
        - ${{ compiler("c") }}
        - ${{ compiler("cxx") }}
        - ${{ stdlib("c") }}
        - ccache
        - cmake >=3.28
        - ninja
        # Its runtime is linked statically, so the packages need only a driver, and run without one.
        - cuda-nvcc 12.9.*
        - cuda-version 12.9.*
      host:
        - blosc 1.21.*
        - cli11 2.7.*
        - fmt 12.1.*
        - hdf5 2.2.* nompi*
        - indicators 2.3.*
        - isa-l 2.32.*
        - jsoncpp 1.9.*
        - jxrlib 1.1.*
        - libdeflate 1.25.*
        - libhwy 1.4.*
        - liblzf 3.6.*
        - libpng 1.6.*
        - libtiff 4.7.*
        - libzip 1.12.*
        - lz4-c 1.10.*
        - nlohmann_json 3.12.*
        - openjpeg 2.5.*
        - pugixml 1.15.*
        - tbb-devel 2023.1.*
        - zlib 1.3.*
        - zstd 1.5.*
        - qt6-main 6.12.*
        - vtk 9.7.*
        - ffmpeg * lgpl*
        - nanobind 2.12.*
        - pip
        - python 3.12.*
        - python-abi3 3.12.*
        - scikit-build-core 1.1.*

  - package:
      name: apr-studio-headless
    inherit: apr-studio-build
    build:
      files:
        - bin/apr
        - share/doc/apr-studio/
    requirements:
      ignore_run_exports:
        by_name: [_python_abi3_support, cpython, cuda-version, ffmpeg, python, python_abi, qt6-main, vtk-base]
      run:
        - hdf5 * nompi*
        - jxrlib 1.1.*
    tests:
      - script:
          - test ! -e "$PREFIX/lib/libQt6Core.so.6"
          - apr sample --shape 32,64,64 -o sample.tif
          - apr convert sample.tif --verify
    about:
      summary: Converts microscopy stacks to the Adaptive Particle Representation, on the command line
      license: Apache-2.0
      license_file: [LICENSE, THIRD_PARTY_NOTICES.md]

  - package:
      name: apr-studio
    inherit: apr-studio-build
    build:
      files:
        - bin/apr-studio
        - Menu/apr-studio.json
        - share/applications/apr-studio.desktop
        - share/icons/hicolor/scalable/apps/apr-studio.svg
        - share/mime/packages/apr-studio.xml
    requirements:
      ignore_run_exports:
        by_name: [_python_abi3_support, cpython, cuda-version, ffmpeg, python, python_abi]
      run:
        - ${{ pin_subpackage("apr-studio-headless", exact=True) }}
        # OpenGL for machines without a graphics driver, such as remote desktops.
        - mesalib
    tests:
      - script:
          - QT_QPA_PLATFORM=offscreen apr-studio --version
          - test -f "$PREFIX/share/applications/apr-studio.desktop"
    about:
      summary: Tunes and converts microscopy stacks to the Adaptive Particle Representation
      license: Apache-2.0
      license_file: [LICENSE, THIRD_PARTY_NOTICES.md]

  - package:
      name: apr-studio-python
    inherit: apr-studio-build
    build:
      files:
        - lib/python3.12/site-packages/apr_studio*/**
      python:
        version_independent: true
    requirements:
      host:
        - python 3.12.*
        - python-abi3 3.12.*
      ignore_run_exports:
        by_name: [cuda-version, ffmpeg, python_abi, qt6-main, vtk-base]
      run:
        - hdf5 * nompi*
        - jxrlib 1.1.*
        - numpy >=1.26
        - python >=3.12
    tests:
      - script:
          - python -c "import apr_studio, numpy; apr_studio.convert(numpy.eye(9), 'a.apr', verify=True)"
          - python -c "import apr_studio; assert apr_studio.open('a.apr')[0, 0, 0].trace() == 9"
        requirements:
          run:
            - python 3.13.*
    about:
      summary: Converts, verifies and reads .apr files in Python and napari
      license: Apache-2.0
      license_file: [LICENSE, THIRD_PARTY_NOTICES.md]
