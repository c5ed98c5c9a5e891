# For the traffic suite on a small model and a slow CPU. The transcripts bring their own instructions.
budget:
  max_prompt_tokens: 3000
models:
  max_output_tokens: 160
  timeout_s: 3600
evidence:
  tools: true
