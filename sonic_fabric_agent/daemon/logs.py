"""Where the agent's log goes."""

import logging
import os
from logging.handlers import SYSLOG_UDP_PORT, SysLogHandler

from ..config.paths import SYSLOG_SOCKET
from ..sonic.host import in_container


def start_logging(*, syslog: bool) -> None:
    handlers: list[logging.Handler]
    if syslog and in_container():
        # Containers have no /dev/log. SONiC names an address instead; standard error is for `docker logs`.
        handlers = [_syslog((os.environ.get("SYSLOG_TARGET_IP") or "127.0.0.1", SYSLOG_UDP_PORT)), _standard_error()]
    elif syslog and os.path.exists(SYSLOG_SOCKET):
        handlers = [_syslog(SYSLOG_SOCKET)]
    else:
        handlers = [_standard_error()]
    logging.basicConfig(level=logging.INFO, handlers=handlers)
    logging.getLogger("pyroute2").setLevel(logging.WARNING)


def _syslog(address: str | tuple[str, int]) -> logging.Handler:
    handler = SysLogHandler(address, SysLogHandler.LOG_DAEMON)
    handler.append_nul = False
    handler.setFormatter(logging.Formatter("sonic-fabric-agent[%(process)d]: %(message)s"))
    return handler


def _standard_error() -> logging.Handler:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    return handler
