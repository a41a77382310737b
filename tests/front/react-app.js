// A component that renders the hook's state, and exposes the hook's result to the test.
import { createElement, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { connect } from "../../pkg/index.js";
import { useQuerywright } from "../../pkg/react.js";

const source = connect("/api");
const root = createRoot(document.querySelector("#root"));

function Chat({ options }) {
  window.chat = useQuerywright(source, { ...options });
  const renderTurn = ({ id, status, result, error }) =>
    createElement(
      "li",
      { key: id },
      [status, result?.rows.length === 1 ? result.rows[0] : result?.rows.length, error?.key].join(" "),
    );
  return createElement("ul", null, window.chat.turns.map(renderTurn));
}

window.renderChat = (options) => root.render(createElement(StrictMode, null, createElement(Chat, { options })));
window.unmountChat = () => root.unmount();
window.renderChat({});
