"""The real scrub service, in a process of its own, on the imitated host."""

import multiprocessing
from contextlib import contextmanager

from ansible_collections.acme.accel.plugins.module_utils._agent import host as paths
from ansible_collections.acme.accel.plugins.module_utils._agent import service


@contextmanager
def running_service(host, metrics=None):
    process = multiprocessing.get_context("fork").Process(target=service.serve, args=(metrics,))
    process.start()
    try:
        yield process
    finally:
        # As an upgrade ends it, so that its workers end too.
        while process.is_alive():
            host.write(paths.UNIT, "changed")
            process.join(0.5)


def step_that(path, body):
    """A `command` step that runs this shell code, and then says that it has scrubbed."""
    path.write_text(f"""#!/bin/sh\n{body}\necho '{{"scrubbed": true, "verified": "read back"}}'\n""")
    path.chmod(0o755)
    return {"command": {"program": str(path), "timeout": 60}}
