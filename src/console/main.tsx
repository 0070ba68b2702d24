import { render } from "preact";
import { App } from "./app.js";
import { Outbox } from "./live/outbox.js";

render(
  <>
    <Outbox />
    <App />
  </>,
  document.body,
);
