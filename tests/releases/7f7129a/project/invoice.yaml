name: invoice
instructions: Extract one invoice.
prompt: "From the {{vars.desk}} desk: {{input}}"
schema: schemas/invoice.json
rules:
  - name: lines_sum_to_total
    check: sum(output.lines.map(line, line.amount)) == output.total
  - name: within_limit
    check: output.total <= context.limit
    message: The total is over the limit.
policy: {on_failure: review, retries: 0}
