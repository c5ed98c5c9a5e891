"""Wrong answers are flagged, at the values that are wrong and no others."""

import pytest

from tests.grounding.lines import CHART, LABS, MEDICINES, NOTES, ORDERS, SODIUM, WEATHER, checked

EXAMPLES = [
    (LABS, "What is the latest HbA1c?", {
        "It was 7.4% on 2026-03-14.": ["7.4"],
        "It was 7.2% on 2026-03-19.": ["7.2", "2026-03-19"],
        "It was 7.8% on 2026-03-14.": ["7.8"],
        "On March 14, 2026, it was 7.8%.": ["7.8"],
        "It was 7.2%. That was measured on 2025-09-12.": ["7.2"],
        "7.8": ["7.8"],
        "It was 7.8% on 2025-09-12.": ["7.8"],
        "7.5": ["7.5"],
        "The latest is 7.8% and the first was 7.2%.": ["7.8", "7.2"],
        "The latest reading, taken on 2025-09-12, was 7.8%.": ["7.8"],
        "The average is 7.2.": ["7.2"],
        "The highest was 7.2.": ["7.2"],
        "The latest test was on 2025-09-12.": ["2025-09-12"],
        "It went from 7.2 on 2025-09-12 to 7.8 on 2026-03-14.": ["7.2", "7.8"],
        "| Date | HbA1c |\n|---|---|\n| 2025-09-12 | 7.2 |\n| 2026-03-14 | 7.8 |": ["7.2", "7.8"],
        "It is 7.2%, against a target of 6.5%.": ["6.5"],
        "It is 7.2%, an improvement of 7.7%.": ["7.7"],
        "The latest HbA1c is 2%.": ["2"],
    }),
    (LABS, "How is her HbA1c moving?", {
        "It is rising.": ["rising"],
        "HbA1c has gone up.": ["gone up"],
        "It is not falling.": ["not falling"],
        "It has remained stable.": ["stable"],
        "It rose from 7.2 to 7.8.": ["rose"],
        "It increased by 0.6.": ["0.6", "increased"],
        "There is an upward trend, and the latest is 7.2.": ["upward"],
    }),
    (CHART, "How has LDL changed?", {"LDL dropped by 32 mg/dL.": ["32"]}),
    (LABS, "Is it 7.4?", {"Yes, it is 7.4.": ["7.4"]}),
    (LABS, "Was the HbA1c 7.4?", {"The HbA1c was 7.4.": ["7.4"]}),
    (LABS, "What was the HbA1c on 2025-09-12?", {"7.2": ["7.2"], "It was 7.5.": ["7.5"]}),
    (LABS, "What was the HbA1c on 2026-01-05?", {"It was 7.2 on 2026-01-05.": ["7.2"], "7.2": ["7.2"]}),
    (SODIUM, "Her HbA1c, please.", {
        "The latest HbA1c is 7.2%.": ["7.2"],
        "HbA1c is 139.": ["139"],
        "139": ["139"],
        "Her potassium was 139.": ["139"],
    }),
    (CHART, "What was the total cholesterol on 2016-01-01?", {
        "130.86 mg/dL": ["130.86"],
        "Total cholesterol was 130.86 mg/dL.": ["130.86"],
        "168.46 mmol/L": ["168.46"],
        "168.6": ["168.6"],
        "Total cholesterol and LDL were 130.9 and 168.5 mg/dL, respectively.": ["130.9", "168.5"],
    }),
    (CHART, "What is the latest HDL cholesterol?", {"The latest HDL cholesterol is 98.8 mg/dL.": ["98.8"]}),
    (CHART, "What is the highest systolic blood pressure?", {"145 mmHg": ["145"]}),
    (CHART, "Summarise the chart.", {
        "Systolic pressure is 92 and diastolic is 145.": ["92", "145"],
        "**LDL**\n- Latest: 190.2 mg/dL": ["190.2"],
        "LDL is rising while total cholesterol is falling.": ["rising", "falling"],
        "HbA1c is 12%.": ["12"],
        "HbA1c was 5.3% on 2019-03-01 at 09:15.": ["5.3", "2019-03-01 at 09:15"],
        "| Test | Value (mmol/L) |\n|---|---|\n| LDL | 98.8 |": ["98.8"],
        "She is 70 years old.": ["70"],
    }),
    (CHART, "When was anemia diagnosed?", {
        "2009-11-16": ["2009-11-16"],
        "Anemia was diagnosed on November 16, 2009.": ["November 16, 2009"],
        "In 1983.": ["1983"],
    }),
    (MEDICINES, "Which medications are active?", {
        "Metformin 40 mg and verapamil 500 mg.": ["40", "500"],
        "Digoxin 0.125 mcg": ["0.125"],
        "Digoxin 0.13 mg": ["0.13"],
        "Amlodipine 20 mg": ["20"],
        "Lisinopril 40 mg": ["40"],
        "Verapamil 40 mg/kg": ["40"],
        "Vitamin B6": ["B6"],
    }),
    (MEDICINES, "What is the digoxin dose?", {"40 mg": ["40"]}),
    (WEATHER, "What was the minimum temperature on 2013-12-07?", {
        "7.1": ["7.1"],
        "7.2": ["7.2"],
        "-3.1": ["-3.1"],
        "17.25": ["17.25"],
        "The minimum temperature was 13.9.": ["13.9"],
    }),
    (WEATHER, "What is the highest temp_max?", {"21.7": ["21.7"]}),
    (WEATHER, "What is the total precipitation?", {"46.7": ["46.7"]}),
    (WEATHER, "How many days had fog?", {"641 days": ["641"], "There were three foggy days.": ["three"]}),
    (ORDERS, "What did the Perfume in order W8496475 cost?", {
        "$2,749.56": ["$2,749.56"],
        "The perfume in #W8496476 cost $326.74.": ["#W8496476"],
        "Both came to $3,076.30.": ["$3,076.30"],
    }),
    (ORDERS, "Which order has tracking number 825710344541?", {
        "#W9319364": ["#W9319364"],
        "#W6717215, with tracking number 825710344542.": ["825710344542"],
        "#W6717215, to zip 501.": ["501"],
    }),
    (ORDERS, "How many orders are delivered?", {"423 orders are delivered.": ["423"], "423": ["423"]}),
    (NOTES, "What do we know?", {
        "Metformin 10 mg and lisinopril 500 mg.": ["10", "500"],
        "Take 500 mg of lisinopril twice daily.": ["500"],
        "Warfarin 10 mg.": ["10"],
        "Metformin 500 mg once daily.": ["once"],
        "Your blood pressure was 92/145.": ["92", "145"],
        "Your blood pressure was 145/85.": ["145", "85"],
        "Your blood pressure was 130/85 on 2026-03-14.": ["130", "85"],
        "Returns are accepted within fourteen weeks.": ["fourteen"],
        "Returns are accepted within twenty days.": ["twenty"],
        "A refund takes 5-10 business days.": ["10"],
        "The limit is €50.": ["€50"],
        "The block is blk_185994527242886002.": ["blk_185994527242886002"],
        "Write to ann.lee@example.org.": ["ann.lee@example.org"],
        "The timeout is 3.": ["3"],
    }),
]  # fmt: skip


@pytest.mark.parametrize(
    ("sources", "question", "answer", "expected"),
    [
        pytest.param(sources, question, answer, expected, id=answer[:60])
        for sources, question, answers in EXAMPLES
        for answer, expected in answers.items()
    ],
)
def test_is_flagged(sources, question, answer, expected):
    assert [flag.value for flag in checked(answer, question, sources).unverified] == expected
