# shellcheck shell=bash
# Unpacks a bare root as $root, for a check that runs in namespaces of its own.
root=$(mktemp -d -p "$SCRATCH")
tar -xf "$BARE_ROOT" -C "$root"
mount --rbind /dev "$root/dev"
mount -t proc proc "$root/proc"

inside() {
  chroot "$root" env -i PATH=/usr/sbin:/usr/bin HOME=/root DEBIAN_FRONTEND=noninteractive "$@"
}
