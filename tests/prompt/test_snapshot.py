"""What the model receives, so that a change of wording shows in review."""

import json
import re
from pathlib import Path

from tests.scripts import answered, imported
from tests.service import ok

SNAPSHOT = Path(__file__).with_name("snapshot.txt")
LABS = (
    "date,test,value,unit\n2020-01-05,Ferritin,41,ng/mL\n2020-03-02,Ferritin,58,ng/mL\n2020-03-02,Sodium,139,mmol/L\n"
)


def test_the_prompt_reads_as_it_did(service):
    service.profile(instructions="You assist a ward nurse.", rules=["Never advise a dose."])
    told = {"role": "user", "content": "The latest ferritin was drawn fasting.", "created_at": "2020-03-03T09:00:00Z"}
    ok(imported(service, [told], subject="ann"))
    service.put("labs", LABS, "text/csv")
    answered(service, "She is on ward East. She slept well.", "Good.", facts={"ward": "East"})
    service.turn("What is the latest ferritin?", facts={"ward": "North"}, progress={"next": ["Ring the lab"]})

    sent = service.answering_calls[-1]
    blocks = [f"== tool\n{json.dumps(tool['function'])}" for tool in sent["tools"]]
    blocks += [f"== {message['role']}\n{message['content']}" for message in sent["messages"]]
    shown = re.sub(r"(?<=Today is )[\d-]+|(?<=\[)(?!2020)\d{4}-[\d-]+", "TODAY", "\n".join(blocks)) + "\n"
    (received := service.folder / SNAPSHOT.name).write_text(shown)
    assert shown == SNAPSHOT.read_text(), f"If the change is meant, copy {received} over the snapshot."
