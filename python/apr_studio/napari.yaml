name: apr-studio
display_name: APR Studio
contributions:
  commands:
    - id: apr-studio.get_reader
      title: Open .apr files
      python_name: apr_studio._napari:get_reader
  readers:
    - command: apr-studio.get_reader
      filename_patterns: ["*.apr"]
      accepts_directories: true
