import pytest

import dpk
from dpk._support import resources
from support import OWL

VERSIONS = {
    "0::/pod/job": {
        "pod/memory.max": "300000000",
        "pod/memory.current": "250000000",
        "pod/memory.stat": "anon 1\ninactive_file 50000000",
        "pod/job/memory.max": "max",
        "pod/job/memory.current": "1",
        "pod/job/cpu.max": "50000 100000",
    },
    "4:memory:/job\n2:cpu,cpuacct:/job": {
        "memory/memory.limit_in_bytes": "150000000",
        "memory/memory.usage_in_bytes": "50000000",
        "cpu/cpu.cfs_quota_us": "100000",
        "cpu/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("membership", VERSIONS)
def test_a_containers_limits_are_respected(membership, tmp_path, monkeypatch):
    for name, text in {"membership": membership, **VERSIONS[membership]}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
    monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(resources, "_cpu_quotas", resources._cpu_quotas.__wrapped__)
    assert resources.usable_cores() == 1
    assert resources.fits_in_memory(99e6)
    with pytest.raises(MemoryError, match=r"0\.1 GB"):
        dpk.gram([OWL] * 3600)
