#!/bin/sh
# Builds the lab's Debian guest, as root: build-image.sh OUTPUT_DIR OWNER [MIRROR]
set -eu
out=$1 owner=$2
shift 2
tree=$out/tree
trap 'rm -rf --one-file-system "$tree"; chown -R "$owner" "$out"' EXIT
trap 'exit 130' INT TERM

packages="linux-image-amd64 initramfs-tools systemd systemd-sysv udev dbus kmod zstd openssh-server
  pciutils iproute2 procps e2fsprogs python3 python3-apt python3-pyudev python3-keystoneauth1
  libvirt-daemon-system libvirt-clients qemu-system-x86"

# An initramfs with only the root disk's drivers saves many seconds of every emulated boot.
small_initramfs='mkdir -p "$1/etc/initramfs-tools/conf.d"
  printf "MODULES=list\nCOMPRESS=zstd\n" > "$1/etc/initramfs-tools/conf.d/lab"
  printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic > "$1/etc/initramfs-tools/modules"'

mmdebstrap --variant=apt --architectures=amd64 --include="$(echo $packages)" \
  --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
  --dpkgopt='path-exclude=/usr/share/man/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
  --essential-hook="$small_initramfs" bookworm "$tree" "$@"

ssh-keygen -q -t ed25519 -N '' -C lab -f "$out/id_lab"
install -D -m 600 "$out/id_lab.pub" "$tree/root/.ssh/authorized_keys"
echo "accel-lab $(cut -d' ' -f1,2 "$tree/etc/ssh/ssh_host_ed25519_key.pub")" > "$out/known_hosts"

echo gpu01 > "$tree/etc/hostname"
echo '127.0.0.1 gpu01 localhost' > "$tree/etc/hosts"
: > "$tree/etc/resolv.conf"
echo '/dev/vda / ext4 defaults,noatime 0 0' > "$tree/etc/fstab"
printf '%s\n' '[Match]' 'Name=en* eth*' '[Network]' 'Address=10.0.2.15/24' 'LinkLocalAddressing=no' \
  > "$tree/etc/systemd/network/10-lab.network"
printf '%s\n' 'UsePAM no' 'UseDNS no' 'PasswordAuthentication no' 'KexAlgorithms curve25519-sha256' \
  > "$tree/etc/ssh/sshd_config.d/lab.conf"

chroot "$tree" usermod -p '*' root
chroot "$tree" systemctl --quiet enable systemd-networkd
chroot "$tree" systemctl --quiet mask systemd-networkd-wait-online apt-daily.timer apt-daily-upgrade.timer \
  e2scrub_reap e2scrub_all.timer libvirt-guests getty@tty1 serial-getty@ttyS0
chroot "$tree" systemctl --quiet disable libvirtd.service
chroot "$tree" systemctl --quiet enable libvirtd.socket virtlogd.socket virtlockd.socket

cp "$tree"/boot/vmlinuz-* "$out/vmlinuz"
cp "$tree"/boot/initrd.img-* "$out/initrd.img"
mke2fs -q -t ext4 -d "$tree" "$out/base.raw" 3G
