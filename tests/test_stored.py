"""What users have on their disks. The files in data/ were written by 0.1 and are never remade."""

import io
import pickle
import pydoc

import numpy as np
import pytest

import dpk
from support import ELK, OWL, ROOT, assert_close

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")


class Recorder(pickle.Unpickler):
    """Lists the modules that a pickle names, and reads NumPy 2's arrays under NumPy 1 too."""

    def __init__(self, data):
        super().__init__(io.BytesIO(data))
        self.modules = set()

    def find_class(self, module, name):
        self.modules.add(module)
        if np.__version__ < "2":
            module = module.replace("numpy._core", "numpy.core")
        return super().find_class(module, name)


def stored(name):
    return Recorder((ROOT / "tests/data" / name).read_bytes()).load()


def test_models_in_format_1():
    found = stored("format1.pickle")
    assert found["tree"] == dpk.parse(OWL)
    assert [kernel(OWL, ELK) for kernel in found["kernels"]] == [4.75, 4, 1, 10]
    assert_close(found["index"].search([ELK])[0], [[1, 7 / 9]])
    rows = found["vectorizer"].transform([OWL, ELK])
    assert_close((rows @ rows.T)[0, 1], 7 / 9)
    row = {"pet": ELK, "flat": {"tense": "past"}, "dense": [1, 2]}
    assert found["transformer"].transform([row]).tolist() == [[2 * 7 + 1 + 11]]


@pytest.mark.parametrize("stored_again", [False, True])
def test_every_public_object_in_format_1(stored_again):
    found = stored("format1_all.pickle")
    if stored_again:
        recorder = Recorder(pickle.dumps(found))
        found = recorder.load()
        assert {name for name in recorder.modules if name.startswith("dpk._")} == {"dpk._stored"}
    assert (found["tree"], found["empty"].size) == (dpk.parse(OWL), 0)
    assert [kernel(OWL, ELK) for kernel in found["kernels"]] == [4.75, 4, 1, 10]
    row = {"pet": ELK, "flat": {"tense": "past"}, "dense": [1, 2]}
    assert found["composite"](row, row) == 18 + 1 + 25
    assert found["composite_index"].search([row])[0] == 14 + 1 + 121
    assert_close(found["transformer"].transform([row]), np.sqrt(44 + 644 - 2 * 136))
    assert_close(found["index"].search([ELK])[0], [[1, 7 / 9, 0]])
    assert (found["pairs"].first, found["pairs"].second) == (0, 1)
    assert (found["error"].line, "never closed" in found["error"].cause) == (2, True)
    assert found["vectorizer"].get_feature_names_out().tolist() == found["vectorizer_names"]
    assert_close(found["vectorizer"].transform([OWL, ELK]).toarray(), found["vectorizer_rows"])
    for name, function in found["by_reference"].items():
        assert function is pydoc.locate(name)
    gram, cleaned, leaves, search = found["methods"]
    assert (gram([OWL], [ELK]), search([OWL], 1)[1]) == (4.75, 0)
    assert cleaned(found["tree"]).leaves() == leaves() == ["a", "owl"]
    for why, kernel in zip(found["explanations"], [None, found["kernels"][3]], strict=True):
        fresh = dpk.explain(OWL, ELK, kernel)
        assert why.contributions == pytest.approx(fresh.contributions)
        assert (why.score, why.counts) == (pytest.approx(fresh.score), fresh.counts)
        assert repr(why).splitlines()[0] == repr(fresh).splitlines()[0]
        assert "NP" in why.to_csv()
        assert ">owl<" in why.to_html()


@pytest.mark.parametrize("name", ["kernels", "index", "vectorizer", "transformer"])
def test_a_later_format_is_refused(name):
    found = stored("format1_all.pickle")[name]
    found = found[0] if name == "kernels" else getattr(found, "_corpus", found)
    with pytest.raises(ValueError, match="format 99; upgrade dpk"):
        found.__setstate__({**found.__getstate__(), "format": 99})
