# shellcheck shell=bash
# What the scripts share. They work from the root of the project.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

python=$PWD/build/venv/bin/python
# A software renderer spends most of a test compiling shaders. Tests have a cache folder of their
# own, but Mesa may keep to its usual one, which all builds and checkouts share.
export MESA_SHADER_CACHE_DIR=${MESA_SHADER_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}}

packages_of() {
    (IFS='|' && sed -nE "s/^($*) //p" scripts/packages.txt)
}

# install_packages GROUP...: what packages.txt lists for these groups and is missing.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu: install the equivalents of scripts/packages.txt yourself."
        return
    fi
    local missing=() package
    for package in $(packages_of "$@"); do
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

# tests_with PATTERN: the test programs whose source has it, a name on each line.
tests_with() {
    grep -lE "$1" tests/*/*.c | sed -E '/^tests\/support/d; s|tests/(.*)/(.*)\.c|\1_\2|'
}

gl_tests() {
    tests_with 'run_witnesses|_BOTH_DEVICES|KS_DEVICE_GL'
}

# unpack_packages ARCHITECTURE ROOT PACKAGE...: these and what they depend on, as files under ROOT.
# A package that ends in "=" comes alone. The system's own packages are left as they are.
unpack_packages() (
    local root=$2 wanted=${*:3} package whole=() alone=()
    [[ $(cat "$root/packages" 2>/dev/null) != "$wanted" ]] || return 0
    echo "Unpacking packages for $1"
    for package in $wanted; do
        if [[ $package == *= ]]; then alone+=("${package%=}"); else whole+=("$package"); fi
    done
    mkdir -p "$root"/apt/{lists,archives}/partial
    touch "$root/apt/status"
    local apt=(apt-get -qq -oAPT::Architecture="$1" -oAPT::Architectures="$1" -oDebug::NoLocking=1
        -oAPT::Sandbox::User="$(id -un)" -oDir::State="$root/apt" -oDir::Cache="$root/apt"
        -oDir::State::status="$root/apt/status")
    "${apt[@]}" update
    "${apt[@]}" install -y --download-only --no-install-recommends "${whole[@]}" >/dev/null
    cd "$root/apt/archives"
    ((${#alone[@]} == 0)) || "${apt[@]}" download "${alone[@]}"
    for package in *.deb; do
        dpkg -x "$package" "$root"
    done
    # Links that would lead out of the root.
    find "$root" -type l -lname '/*' -printf '%l\0%p\0' | while read -rd '' target && read -rd '' link; do
        ln -sfnr "$root$target" "$link"
    done
    echo "$wanted" >"$root/packages"
)

# What cmake/aarch64.cmake builds on. Of GDAL it needs only the headers.
arm_root=$PWD/build/aarch64-root
prepare_for_arm() {
    install_packages build arm
    # shellcheck disable=SC2046
    unpack_packages arm64 "$arm_root" libc6-dev libgomp1 libopengl0 libcmocka-dev libpython3-dev libgdal-dev= \
        $(packages_of build | tr -s ' ' '\n' | grep -E '^lib.*-dev$' | grep -vE 'gdal|glfw')
}
