"""Which numbers are not free. An address is free only once its holder has said that it has let go, or is purged."""

from ..model.ledger import Ledger
from ..model.objects import RETIRED
from ..model.prefixes import is_prefix
from ..model.reasons import ReasonCode
from ..model.records import Lease, Records, RowsState, SwitchRecord, SwitchState


def reserved(ledger: Ledger, records: Records) -> list[Lease]:
    """Leases, those of removed switches, and those that a switch has had and may still be using."""
    leases = ledger.taken()
    for chassis_id, retired in ledger.values(RETIRED).items():
        leases += () if has_let_go(chassis_id, ledger, records) else retired.leases
    for chassis_id, record in records.items():  # as from another epoch or fabric
        if record.lease and chassis_id in ledger.leases and record.lease != ledger.leases[chassis_id]:
            leases.append(record.lease)
    return leases


def has_let_go(chassis_id: str, ledger: Ledger, records: Records) -> bool:
    """Whether the switch runs on its current lease alone, and so do the far ends of its links."""
    record = records.get(chassis_id)
    if record is None or record.lease is None or record.lease != ledger.leases.get(chassis_id):
        return False
    far_ends = (records.get(str(port.link.peer.chassis_id)) for port in record.listed if port.link and port.live)
    return all(map(is_applied, filter(None, (record, *far_ends))))


def is_applied(record: SwitchRecord) -> bool:
    """Whether its rows, and its running BGP, are what its record says."""
    if record.state is SwitchState.UNREACHABLE or record.says(
        ReasonCode.BGP_NOT_RUNNING.code, ReasonCode.DISK_ERROR.code
    ):
        return False
    return record.configuration.state is RowsState.APPLIED or record.says(ReasonCode.UNCONFIGURED.code)


def in_use(records: Records) -> set[str]:
    """What switches report as addressed by others than the fabric."""
    return {prefix for record in records.values() for prefix in record.in_use if is_prefix(prefix)}
