# yaml-language-server: $schema=../../schemas/test.schema.json
# A test is about one request, and a claim is about all of them: failshut prove policies/travel
failshut: 1

claims:
  - id: no-one-touches-another-travellers-trip
    actions: [itinerary.read, booking.create]
    when: '!has(subject.properties.traveller) || subject.properties.traveller != args.traveller'
    never: [allow, pending_approval]

  - id: costly-bookings-need-the-desk
    actions: [booking.create]
    when: args.price > 1000
    never: [allow]

  - id: no-booking-breaks-the-daily-limit
    actions: [booking.create]
    when: args.price > 5000.01
    never: [allow, pending_approval]

  - id: browsing-never-waits
    actions: [destinations.suggest]
    never: [pending_approval]
