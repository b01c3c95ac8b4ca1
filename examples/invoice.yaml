# tenon run examples/invoice.yaml examples/invoice.txt
# tenon run examples/invoice.yaml --text "See the scan." --attach scan.pdf
name: invoice
version: "1"
instructions: |
  Extract one invoice. Copy figures as printed; never adjust one to make the sums work.
  Every amount that counts towards the total is a line, also tax, shipping and discounts (negative).
  Subtotals are not lines.
schema:
  type: object
  additionalProperties: false
  required: [vendor, invoice_number, issued_on, currency, lines, total]
  properties:
    vendor: {type: string, minLength: 1, maxLength: 200}
    invoice_number: {type: string, minLength: 1, maxLength: 60}
    issued_on: {type: string, format: date}
    currency: {type: string, pattern: "^[A-Z]{3}$", description: ISO 4217 code}
    lines:
      type: array
      minItems: 1
      maxItems: 100
      items:
        type: object
        additionalProperties: false
        required: [description, amount]
        properties:
          description: {type: string, minLength: 1, maxLength: 200}
          amount: {type: number, description: "The line's total, not its unit price"}
    total: {type: number}
rules:
  # Arithmetic is decimal, so this is exact to the cent.
  - name: lines_sum_to_total
    check: sum(output.lines.map(line, line.amount)) == output.total
    message: The amounts of the lines must add up to the total.
lint:
  local_constraint: "off"  # tenon checks the bounds that a provider does not, at the cost of a repair
tests:
  - name: one_line
    input: Invoice 17 from Pine Hosting, dated 2026-01-05. Web hosting 12.50 EUR. Total 12.50 EUR.
    expect: output.total == 12.50 && output.currency == "EUR" && size(output.lines) == 1
  - name: discount_is_a_negative_line
    input: |
      Kiln Print, invoice KP-204, 3 February 2026
      Posters          USD 80.00
      Loyalty discount USD -8.00
      Total due        USD 72.00
    expect: output.issued_on == "2026-02-03" && output.lines.exists(line, line.amount == -8)
