# For the suites on a small model and a slow CPU. Both sides get the same instructions and limits.
task_class: clinical
instructions: You help the user with their records. Answer in one short sentence.
models:
  max_output_tokens: 60
  timeout_s: 3600
evidence:
  tools: false
