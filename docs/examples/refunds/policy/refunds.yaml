failshut: 1
facts:
  order:
    url: "http://127.0.0.1:7482/v1/orders/{id}"
    params: { id: args.orderId }
    schema:
      type: object
      required: [total, owner]
      properties: { total: { type: number }, owner: { type: string } }
    timeout: 2s
actions:
  refund:
    description: Send money back to a customer
    args:
      type: object
      required: [orderId, amount]
      properties: { orderId: { type: string }, amount: { type: number, exclusiveMinimum: 0 } }
rules:
  - id: own-orders
    effect: allow
    actions: [refund]
    when: facts.order.owner == user.id && args.amount <= facts.order.total
  - id: large-refunds
    effect: require_approval
    description: Refunds over 50 need a look from someone other than the customer
    actions: [refund]
    when: args.amount > 50
    approval: { exclude: [user.id] }
