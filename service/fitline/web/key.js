// The key, for a service that has one.

import { $ } from "./dom.js";

const dialog = $("#key-dialog");
let asking = null;

export const key = () => sessionStorage.getItem("fitline-key");

export const onNewKey = (act) => addEventListener("newkey", act, { once: true });

/** Whether a key was given. Requests that are refused together share one prompt. */
export function askForKey(reason) {
  asking ??= new Promise((resolve) => {
    $("#key-reason").textContent = reason;
    $("#change-key").hidden = false;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "use";
      if (given) sessionStorage.setItem("fitline-key", $("#key").value.trim());
      $("#key").value = "";
      asking = null;
      resolve(given);
      if (given) dispatchEvent(new Event("newkey"));
    };
    dialog.showModal();
  });
  return asking;
}
