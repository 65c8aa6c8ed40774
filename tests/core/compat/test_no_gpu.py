import pytest

REPAIR = "the CPU in place of a GPU"


@pytest.mark.parametrize(
    "ones",
    [
        "torch.ones(2).cuda()",
        "torch.ones(2).to(0)",
        "torch.ones(2).double().to('cuda:1', torch.float32)",
        "torch.ones(2, device=torch.device('cuda'))",
        "torch.ones(2).pin_memory()",
        "torch.nn.LayerNorm(2).cuda().to(device='cuda').weight",
        "pyg.data.Data(x=torch.ones(2)).cuda().x",
        "torch.cuda.FloatTensor([1, 1])",
        "torch.ones(2) + torch.cuda.max_memory_allocated()",
        "torch.save(torch.ones(2), 'file.pt') or torch.load('file.pt', map_location='cuda:0')",
    ],
)
def test_what_is_sent_to_a_gpu_stays_on_the_cpu(repaired, ones):
    assert repaired(f"close({ones}, torch.ones(2))").acted == [REPAIR]


def test_a_file_saved_on_a_gpu_loads(repaired):
    outcome = repaired("""
        from unittest import mock
        with mock.patch("torch.serialization.location_tag", return_value="cuda:0"):
            torch.save(torch.ones(2), "file.pt")
        close(torch.load("file.pt"), torch.ones(2))
    """)
    assert outcome.acted == [REPAIR]


def test_code_for_the_cpu_needs_no_repair(repaired):
    outcome = repaired("""
        @torch.jit.script
        def padded(x):
            return torch.cat([x, torch.zeros(1, device=x.device)])
        assert not torch.cuda.is_available()
        assert padded(torch.ones(1, device="cpu").to(torch.float64).to("cpu")).tolist() == [1, 0]
        assert torch.ones(1).to("meta").is_meta
        layer = torch.nn.Linear(1, 1)
        layer(torch.ones(1)).backward()
        torch.optim.Adam(layer.parameters()).step()
    """)
    assert outcome.acted == []
