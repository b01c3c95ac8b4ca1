"""Two regions of one provider, and a configuration that gives them the alias `fast`."""

from .gateway import PARIS
from .replies import Answer

EAST, WEST = "east/gpt-4.1", "west/gpt-4.1"


class Regions:
    def __init__(self, tenon, make_provider):
        self._tenon = tenon
        self.east = make_provider(Answer(PARIS))
        self.west = make_provider(Answer(PARIS))
        self.configure()

    def configure(self, **more):
        providers = {
            "east": {"extends": "openai", "base_url": self.east.url},
            "west": {"extends": "east", "base_url": self.west.url},
        }
        config = {"providers": providers, "aliases": {"fast": [EAST, WEST]}} | more
        self.path = self._tenon.write("tenon.yaml", config)
        self._tenon.env["TENON_CONFIG"] = str(self.path)

    @property
    def calls(self):
        return len(self.east.requests), len(self.west.requests)
