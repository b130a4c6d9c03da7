"""A released migration has run on users' databases, so a change to it would never reach them."""

import hashlib
from importlib.resources import files

RELEASED = {
    "0001_runs.sql": "a0780b01090b45bb3a3411cb28463c9f46089973b19cbc4e787b21cc49b8b4ae",
    "0002_states.sql": "5842e657dc37b1767aded04025abb433b69ecbb3bd8dba11e517a4304bd1a4d3",
    "0003_agents.sql": "c39c3023578ddbe60263d24c21738f22512a2be5c6d88b3d8889ea5d2808d163",
    "0004_baton.sql": "22fea5490ca78f28224ca22cbae61bafbe6fc75c2bf0e8e8fcd5e5491bd01ac1",
    "0005_conversations.sql": "dde6b20d19165affa85df4da97507d57d9a10e6220e4134614668d8d729be467",
    "0006_overlay.sql": "dc0404aa12e1e196f4714c2cafd0459409fa2682257ffe336c5a81434bf25ec4",
    "0007_access.sql": "9b84901a84647f20b1187abbe73de8904269d3ebfc6ee49677e767f3c8b42b8f",
    "0008_schedules.sql": "594655bf14e5bae4c3c23513ddcf7fc39d6c02a9197f0732c177e95e333c584c",
    "0009_notices.sql": "94e87feb4c6246e51013b026b2a42d80f1585dd1b565f38a3f1c1086dbfd61db",
    "0010_mcp.sql": "1d37c12d0d5b661def62776bc3a7ee024d72350d1d8d0d2a66fbc5c13bf0732b",
    "0011_erasing.sql": "e8813f10c00bc565d67619b085412db52b292319b18fb27901d9fc291fa47d1b",
    "0012_retries.sql": "c5d995d4d8afec5eff587c4de218cfaf472e83d8710702f4f3eb7c551be70f2d",
}


def test_the_released_migrations_are_unchanged_and_no_other_takes_their_numbers():
    found = {
        file.name: hashlib.sha256(file.read_bytes()).hexdigest()
        for file in (files("stepweave.db") / "migrations").iterdir()
        if int(file.name[:4]) <= len(RELEASED)
    }
    assert found == RELEASED, "Undo the change, and add a migration instead."
