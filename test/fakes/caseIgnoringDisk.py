"""caseIgnoringDisk.py FOLDER MOUNT: shows a folder as a disk that ignores case and keeps it, as on macOS and Windows."""
import os
import sys

from fusepy import FUSE, Operations

BACKING, MOUNT = sys.argv[1:]


def real(path):
    if os.path.lexists(BACKING + path):
        return BACKING + path
    found = BACKING
    for name in filter(None, path.split('/')):
        if not os.path.lexists(os.path.join(found, name)) and os.path.isdir(found):
            name = next((entry for entry in os.listdir(found) if entry.lower() == name.lower()), name)
        found = os.path.join(found, name)
    return found


def passed_on(call):
    return lambda self, path, *rest: call(real(path), *rest)


class Disk(Operations):
    use_ns = True
    chmod = passed_on(os.chmod)
    chown = passed_on(os.lchown)
    mkdir = passed_on(os.mkdir)
    open = passed_on(os.open)
    readlink = passed_on(os.readlink)
    rmdir = passed_on(os.rmdir)
    unlink = passed_on(os.unlink)

    def getattr(self, path, fd=None):
        stat = os.lstat(real(path))
        fields = {name: getattr(stat, name) for name in ('st_ino', 'st_mode', 'st_nlink', 'st_size', 'st_uid', 'st_gid')}
        return {**fields, **{name: getattr(stat, f'{name}_ns') for name in ('st_atime', 'st_ctime', 'st_mtime')}}

    def readdir(self, path, fd):
        return ['.', '..', *os.listdir(real(path))]

    def rename(self, old, new):
        source, target = real(old), real(new)
        if source == target:
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def link(self, name, existing):
        os.link(real(existing), real(name))

    def symlink(self, name, target):
        os.symlink(target, real(name))

    def utimens(self, path, times):
        os.utime(real(path), ns=times, follow_symlinks=False)

    def truncate(self, path, length, fd=None):
        os.truncate(real(path), length)

    def create(self, path, mode):
        return os.open(real(path), os.O_RDWR | os.O_CREAT, mode)

    def read(self, path, size, offset, fd):
        return os.pread(fd, size, offset)

    def write(self, path, data, offset, fd):
        return os.pwrite(fd, data, offset)

    def release(self, path, fd):
        os.close(fd)


# The kernel would remember a name's old spelling.
FUSE(Disk(), MOUNT, foreground=True, nothreads=True, use_ino=True, attr_timeout=0, entry_timeout=0)
