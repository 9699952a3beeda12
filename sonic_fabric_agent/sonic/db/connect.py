"""Picks SONiC's own libraries on a switch, and does without them elsewhere."""

import logging
import os

from .interface import Database

log = logging.getLogger(__name__)


def open_database() -> Database:
    """Nothing is connected until first use, so Redis need not be up yet."""
    try:
        from .swss_db import SwssDatabase
    except ImportError as error:
        log.debug("Using redis-py, as swsscommon cannot be imported: %s", error)
        from .redis_db import RedisDatabase

        return RedisDatabase()
    return SwssDatabase()


def is_multi_asic() -> bool:
    try:
        from sonic_py_common import multi_asic
    except ImportError:
        return os.environ.get("NAMESPACE_COUNT", "") not in ("", "0", "1")  # how SONiC tells its containers
    return bool(multi_asic.is_multi_asic())
