#!/bin/sh
# Installs the Debian or Ubuntu packages that the lab and the tests need, and says which.
set -eu
missing=
for package in binutils ca-certificates chromium chromium-driver debian-archive-keyring e2fsprogs fdisk gcc git libc6-dev \
  libudev1 mmdebstrap openssh-client python3-venv qemu-system-x86 qemu-utils seabios umockdev util-linux; do
  [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing system packages:$missing"
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
$sudo apt-get update -qq
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
