# For benchmarks.answers. Both sides get these instructions and this limit.
instructions: You answer questions about the user's data. Answer in one short sentence that names the values or records.
models:
  max_output_tokens: 160
  timeout_s: 3600
evidence:
  tools: true
