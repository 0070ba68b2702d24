failshut: 1
defaults:
  request: { subject: { id: support-agent }, action: refund, args: { orderId: o-1, amount: 20 } }
  given:
    user: { id: ann }
    facts: { order: { total: 100, owner: ann } }
tests:
  - { name: the owner gets a small refund, expect: allow }
  - { name: no one else does, given: { user: { id: bob } }, expect: deny }
  - { name: nor does an agent without a user, given: { user: absent }, expect: evaluation_error }
  - { name: nothing is paid in an outage, given: { facts: { order: unavailable } }, expect: fact_unavailable }
  - name: an approval is judged on the total as it is when it is used
    request: { args: { orderId: o-1, amount: 80 } }
    steps:
      - expect: pending_approval
      - approve: { by: ann, refused: true }
      - approve: { by: carol }
      - { given: { facts: { order: { total: 60, owner: ann } } }, expect: deny }
      - expect: approved
