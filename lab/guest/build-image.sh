#!/bin/sh
# Builds the lab's Debian guest, as root: build-image.sh OUTPUT_DIR OWNER [MIRROR]
set -eu
out=$1 owner=$2
shift 2
tree=$out/tree
trap 'rm -rf --one-file-system "$tree"; chown -R "$owner" "$out"' EXIT
trap 'exit 130' INT TERM

packages="linux-image-amd64 initramfs-tools systemd systemd-sysv udev dbus kmod zstd openssh-server
  grub-pc-bin grub2-common pciutils iproute2 procps e2fsprogs python3 python3-apt python3-pyudev python3-keystoneauth1
  libvirt-daemon-system libvirt-clients qemu-system-x86"

# A small initramfs saves many seconds of every emulated boot. It has nvme, as a real server's does.
small_initramfs='mkdir -p "$1/etc/initramfs-tools/conf.d"
  printf "MODULES=list\nCOMPRESS=zstd\nCOMPRESSLEVEL=1\nRESUME=none\nFSTYPE=ext4\n" > "$1/etc/initramfs-tools/conf.d/lab"
  printf "%s\n" virtio_pci virtio_blk ext4 crc32c_generic nvme > "$1/etc/initramfs-tools/modules"'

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
echo '/dev/vda1 / ext4 defaults,noatime 0 0' > "$tree/etc/fstab"
nic=sys-subsystem-net-devices-eth0.device
printf '%s\n' '[Unit]' "Requires=$nic" "After=$nic" '[Service]' 'Type=oneshot' \
  'ExecStart=ip address add 10.0.2.15/24 dev eth0' 'ExecStart=ip link set eth0 up' \
  '[Install]' 'WantedBy=multi-user.target' > "$tree/etc/systemd/system/lab-network.service"
printf '%s\n' 'UsePAM no' 'UseDNS no' 'PasswordAuthentication no' 'KexAlgorithms curve25519-sha256' \
  'AcceptEnv ACCEL_LAB_PYTHON' > "$tree/etc/ssh/sshd_config.d/lab.conf"

chroot "$tree" usermod -p '*' root
chroot "$tree" systemctl --quiet enable lab-network
# Whatever the lab does not need costs seconds of every emulated boot.
chroot "$tree" systemctl --quiet mask apt-daily.timer apt-daily-upgrade.timer e2scrub_reap e2scrub_all.timer \
  libvirt-guests getty-static getty@tty1 serial-getty@ttyS0 modprobe@.service systemd-binfmt systemd-network-generator \
  systemd-update-utmp systemd-update-utmp-runlevel systemd-random-seed systemd-sysusers dev-hugepages.mount \
  dev-mqueue.mount sys-kernel-debug.mount sys-kernel-tracing.mount proc-sys-fs-binfmt_misc.automount
printf 'blacklist %s\n' bochs ccp evdev kvm_amd lpc_ich pcspkr psmouse qemu_fw_cfg serio_raw \
  > "$tree/etc/modprobe.d/lab.conf"
# So does each program that a daemon-reload, update-initramfs or update-grub starts.
find "$tree/usr/lib/systemd/system-generators" -type f ! -name systemd-fstab-generator -delete
(cd "$tree/usr/share/initramfs-tools/hooks" && rm dmsetup fsck keymap resume thermal)
(cd "$tree/etc/grub.d" && rm 05_debian_theme 20_linux_xen 30_os-prober 30_uefi-firmware)
# libvirt starts every emulator to see what it can do, and has it load every module.
rm "$tree/usr/bin/qemu-system-i386"
find "$tree/usr/lib/x86_64-linux-gnu/qemu" -type f ! -name accel-tcg-x86_64.so -delete
chroot "$tree" update-initramfs -u
chroot "$tree" systemctl --quiet disable libvirtd.service
chroot "$tree" systemctl --quiet enable libvirtd.socket virtlogd.socket virtlockd.socket

speedup=$(dirname "$0")/../speedup
site=/usr/local/lib/python3.11/dist-packages
install -m 644 "$speedup/sitecustomize.py" "$tree/etc/python3.11/sitecustomize.py"
install -D -m 644 -t "$tree$site" "$speedup/warm_client.py" "$speedup/warm_server.py"
mkdir "$tree/var/cache/lab-bytecode"
libraries='apt pyudev ansible.module_utils.facts.default_collectors ansible.module_utils.urls'
printf '%s\n' '[Socket]' 'ListenSequentialPacket=/run/lab-python.sock' 'SocketMode=0600' \
  '[Install]' 'WantedBy=sockets.target' > "$tree/etc/systemd/system/lab-python.socket"
# The lab brings the zip file, which must match the controller's Ansible.
printf '%s\n' '[Service]' 'User=root' 'Environment=ACCEL_LAB_MODULE_UTILS=/var/cache/lab-module-utils.zip' \
  "ExecStart=/usr/bin/python3 $site/warm_server.py 3 $libraries" > "$tree/etc/systemd/system/lab-python.service"
chroot "$tree" systemctl --quiet enable lab-python.socket

# Debian's kernel has the IOMMU on by default, so a role that did nothing would pass. Turn it off,
# from a drop-in that overrides the main file, as a cloud image's does.
# With norandmaps, the emulator translates a shared library once, not for every process.
arguments='console=ttyS0 mitigations=off norandmaps apparmor=0 fsck.mode=skip net.ifnames=0 init_on_alloc=0'
# The HPET and repeated string instructions are slow to emulate.
arguments="$arguments tsc=reliable clearcpuid=rep_good nokaslr cryptomgr.notests"
mkdir -p "$tree/etc/default/grub.d" "$tree/boot/grub"
printf '%s\n' GRUB_TIMEOUT=0 GRUB_TERMINAL=console GRUB_DISABLE_RECOVERY=true "GRUB_CMDLINE_LINUX='$arguments'" \
  > "$tree/etc/default/grub"
echo "GRUB_CMDLINE_LINUX_DEFAULT='quiet intel_iommu=off'" > "$tree/etc/default/grub.d/50-image.cfg"
kernel=$(cd "$tree/boot" && echo vmlinuz-*)
printf '%s\n' "linux /boot/$kernel root=/dev/vda1 ro $arguments quiet intel_iommu=off" \
  "initrd /boot/initrd.img-${kernel#vmlinuz-}" boot > "$tree/boot/grub/grub.cfg"

# What grub-install does, without a loop device: one partition, and GRUB in the gap before it.
cp -r "$tree/usr/lib/grub/i386-pc" "$tree/boot/grub/"
chroot "$tree" grub-mkimage -O i386-pc -p '(hd0,msdos1)/boot/grub' -o /boot/grub/core.img biosdisk part_msdos ext2
truncate -s 3073M "$out/base.raw"
echo 'start=2048, type=83, bootable' | sfdisk --quiet "$out/base.raw"
dd status=none conv=notrunc if="$tree/boot/grub/i386-pc/boot.img" of="$out/base.raw" bs=440 count=1
dd status=none conv=notrunc if="$tree/boot/grub/core.img" of="$out/base.raw" bs=512 seek=1
mke2fs -q -F -t ext4 -E offset=1048576,nodiscard -d "$tree" "$out/base.raw" 3G
