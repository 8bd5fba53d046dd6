"""Real git repositories in temporary folders."""

import subprocess
from textwrap import dedent


class Repo:
    def __init__(self, path, *init_args):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "-q", "-b", "main", *init_args)

    def git(self, *args):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode(errors="replace").removesuffix("\n")

    def write(self, files):
        """Text is dedented, bytes go as they are, and None deletes."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def commit(self, files=None, message="Change"):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def change(self, before, after, message="Change"):
        """Commits `before` on main and `after` on a new branch, `work`."""
        self.commit(before, "Start")
        self.git("checkout", "-q", "-b", "work")
        return self.commit(after, message)
