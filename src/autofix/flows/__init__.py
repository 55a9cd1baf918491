"""The core flows. Each is a short list of stages, in the module of its name."""

from autofix.jobs.flow import Flow
from autofix.jobs.spec import AdoptSpec, VerifySpec

FIX = Flow("autofix.flows.fix:plan")
VERIFY = Flow("autofix.flows.verify:plan", VerifySpec, only_checks=True, hides_source=True)
REPLAY = Flow("autofix.flows.replay:plan", VerifySpec, only_checks=True, hides_source=True)
SETUP = Flow("autofix.flows.setup:plan", only_checks=True)
ADOPT = Flow("autofix.flows.adopt:plan", AdoptSpec)
