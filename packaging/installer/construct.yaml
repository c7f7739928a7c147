# packaging/build.sh sets the two variables.
name: apr-studio
version: {{ environ["APR_VERSION"] }}
installer_type: sh
license_file: ../../LICENSE

channels:
  - file://{{ environ["APR_CHANNEL"] }}
  - conda-forge
specs:
  - apr-studio {{ environ["APR_VERSION"] }}
# post_install.sh makes the menu entry, and one that can open files.
menu_packages: []

# It installs a program, not a conda distribution, so it leaves the user's shell and environments alone.
initialize_conda: false
register_envs: false
post_install: post_install.sh
conclusion_text: Start APR Studio from the applications menu, or run apr-studio or apr in the folder bin.

# The licences of everything that it holds, beside the installer.
build_outputs:
  - licenses:
      include_text: true
      text_errors: replace
  - hash:
      algorithm: sha256
