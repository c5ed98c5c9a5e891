# For benchmarks.answers --profile answers-no-tools. The model gets the evidence, and neither `query` nor `read`.
instructions: You answer questions about the user's data. Answer in one short sentence that names the values or records.
models:
  max_output_tokens: 160
evidence:
  tools: false
