# shellcheck shell=bash disable=SC2034
# Sourced by the scripts that set up a Debian machine.

product_packages=(liburcu-dev libdw-dev libjansson-dev libiberty-dev libxxhash-dev)
build_packages=(gcc g++ clang libclang-rt-dev libc6-dev make autoconf automake libtool pkg-config
    git "${product_packages[@]}")
lint_packages=(clang-format clang-tidy shellcheck flake8 mypy)
test_packages=(libcmocka-dev libbenchmark-dev libgc-dev valgrind python3 python3-matplotlib
    libjemalloc2 libtcmalloc-minimal4 libmimalloc2.0 libc++1
    lua5.4 perl sqlite3 z3 redis-server xz-utils nodejs default-jdk-headless
    php-cli php-bcmath php-curl php-gd php-intl php-mbstring php-sqlite3 php-xml php-zip
    jq gawk ruby tcl libxml2-utils google-perftools heaptrack chromium bind9-utils systemd
    python3-numpy python3-pandas graphicsmagick cppcheck cmake meson zsh ninja-build rocksdb-tools
    abigail-tools libpython3.11-testsuite stress-ng libtcc-dev liblmdb-dev libboost-dev
    bind9 varnish knot-resolver tcc duktape-dev libstb-dev linux-perf libdebuginfod1
    w3m neko guile-3.0 nix-bin postgresql golang-go rustc strace)
aarch64_packages=(gcc-aarch64-linux-gnu g++-aarch64-linux-gnu qemu-user-static)

package_is_present() {
    # A node, rustc or java from elsewhere serves, and Debian's would displace or shadow it.
    case $1 in
    nodejs) command -v node >/dev/null && return ;;
    rustc) command -v rustc >/dev/null && return ;;
    default-jre-headless) command -v java >/dev/null && return ;;
    default-jdk-headless) command -v javac >/dev/null && return ;;
    esac
    # One line for each architecture that dpkg knows the package in.
    [[ $'\n'$(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) == \
        *$'\ninstalled'* ]]
}

# Prints the address of this machine's Debian mirror, and the name of its release.
debian_mirror() {
    # shellcheck disable=SC2016 # they are apt's
    apt-get indextargets --format '$(REPO_URI) $(CODENAME)' 'Label: Debian' 'Created-By: Packages'
}

# need_packages PACKAGE...
# Installs those of the Debian packages that are missing, and says so. Fails if it cannot.
need_packages() {
    if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; going on as if these packages' equivalents were here: $*" >&2
        return 0
    fi

    local package missing=()
    for package; do
        package_is_present "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    if [[ $(id -u) != 0 ]]; then
        if ! command -v sudo >/dev/null; then
            echo "Packages are missing, and so is sudo. As root, run:" >&2
            echo "    apt-get update && apt-get install ${missing[*]}" >&2
            return 1
        fi
        apt=(sudo "${apt[@]}")
    fi

    echo "Installing missing packages: ${missing[*]}" >&2
    # One dead source fails the update, though the others may have all that we need.
    "${apt[@]}" update >&2 || true
    if ! "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null </dev/null; then
        echo "Could not install: ${missing[*]}" >&2
        return 1
    fi
}
