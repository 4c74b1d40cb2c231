# shellcheck shell=bash
# What the scripts share. They work from the root of the project.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

python=$PWD/build/venv/bin/python
# A software renderer spends most of a test compiling shaders. Tests have a cache folder of their
# own, but Mesa may keep to its usual one, which all builds and checkouts share.
export MESA_SHADER_CACHE_DIR=${MESA_SHADER_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}}

# install_packages GROUP...: what packages.txt lists for these groups and is missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu: install the equivalents of scripts/packages.txt yourself."
        return
    fi
    local missing=() package
    for package in $(IFS='|' && sed -nE "s/^($*) //p" scripts/packages.txt); do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing packages: ${missing[*]}"
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# install_python FILE: the packages of scripts/FILE, into build/venv. Python compiles the few
# modules that get imported, which is far quicker than pip compiling them all.
install_python() (
    mkdir -p build
    exec {lock}>build/venv.lock
    flock $lock
    local installed=build/venv/$1
    cmp -s "scripts/$1" "$installed" && return
    echo "Installing the Python packages of scripts/$1 into build/venv"
    [[ -x $python ]] || python3 -m venv build/venv
    "$python" -m pip install --quiet --no-compile --disable-pip-version-check -r "scripts/$1"
    cp "scripts/$1" "$installed"
)

# configure FOLDER [CMAKE_OPTION...]. A folder that exists keeps its generator.
configure() {
    CMAKE_GENERATOR=Ninja cmake -S . -B "$@" --log-level=WARNING >/dev/null
}

# compile FOLDER [TARGET...]
compile() {
    cmake --build "$1" --parallel "$(nproc)" ${2:+--target} "${@:2}" | sed '/^\[[0-9]*\/[0-9]*\]/d'
}

# The test programs that reach OpenGL, a name on each line.
gl_tests() {
    grep -lE 'run_witnesses|_BOTH_DEVICES|KS_DEVICE_GL' tests/*/*.c |
        sed -E '/^tests\/support/d; s|tests/(.*)/(.*)\.c|\1_\2|'
}
