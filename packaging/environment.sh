# Sourced by scripts that need a conda-forge environment.
# shellcheck shell=bash

cache=${XDG_CACHE_HOME:-$HOME/.cache}/apr-studio

say() { printf '%s\n' "$*" >&2; }
fail() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

fetch() {
    if have curl; then
        curl --fail --silent --show-error --location --output "$2" "$1"
    elif have wget; then
        wget --quiet --output-document "$2" "$1"
    else
        fail "install curl, wget, micromamba, mamba or conda, then run this again"
    fi
}

download_micromamba() {
    local url=https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
    local file=$cache/micromamba
    say "Downloading micromamba to $file"
    { fetch "$url" "$file.part" && fetch "$url.sha256" "$file.sha256"; } || fail "cannot download $url"
    [ "$(sha256sum <"$file.part" | cut -c1-64)" = "$(cut -c1-64 "$file.sha256")" ] ||
        fail "the download of $url is damaged; run this again"
    chmod +x "$file.part"
    mv "$file.part" "$file"
}

find_package_manager() {
    local tool
    for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}" "$cache/micromamba"; do
        if have "$tool"; then
            manager=$tool
            return
        fi
    done
    download_micromamba
    manager=$cache/micromamba
}

# ensure_environment FILE PREFIX creates the environment, and again whenever FILE has changed.
ensure_environment() (
    file=$1 prefix=$2 made_from=$2/made-from.yml
    cmp -s "$file" "$made_from" && exit
    [ "$(uname -sm)" = "Linux x86_64" ] || fail "this needs Linux on x86-64"
    mkdir -p "$cache"
    exec 9>"$prefix.lock"
    flock 9 2>/dev/null || true
    cmp -s "$file" "$made_from" && exit

    find_package_manager
    export CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true
    say "Setting up $prefix; this takes some minutes, once"
    # Always anew: an interrupted set-up cannot be trusted, and micromamba cannot update past a changed pin.
    rm -rf "$prefix"
    "$manager" env create --prefix "$prefix" --file "$file" >&2 || fail "$manager could not set up the environment from $file"
    cp "$file" "$made_from"
)

# in_environment PREFIX COMMAND... does what `conda run` does, whichever tool made the environment.
in_environment() (
    export CONDA_PREFIX=$1 PATH=$1/bin:$PATH
    shift
    set +eu
    for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
        # shellcheck source=/dev/null
        [ ! -f "$script" ] || . "$script" >&2
    done
    exec "$@"
)

# in_build_environment CHECKOUT COMMAND... runs it in the environment of CHECKOUT/environment.yml.
in_build_environment() {
    ensure_environment "$1/environment.yml" "$cache/env"
    # These let builds share what ccache has compiled, precompiled headers included.
    CCACHE_BASEDIR=$1 CCACHE_NOHASHDIR=1 CCACHE_PCH_EXTSUM=1 \
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime \
        in_environment "$cache/env" "${@:2}"
}

# install_packages NAME... fails unless the system's packages can be installed without asking for a password.
install_packages() {
    local root=()
    if [ "$(id -u)" != 0 ]; then
        have sudo && sudo -n true 2>/dev/null || return 1
        root=(sudo -n)
    fi
    have apt-get || return 1
    "${root[@]}" apt-get update -qq >&2 &&
        "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
}
