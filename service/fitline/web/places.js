// The page's addresses. What it shows follows from the address, so links and Back work.

export const HOME = "#";
export const TABLE = "#table";

export function linkTo({ model, version }) {
  const place = new URLSearchParams({ model });
  if (version) place.set("version", version);
  return `#${place}`;
}

export const here = () => new URLSearchParams(location.hash.slice(1));

/** Go to a place, or show it afresh if the page is already there. */
export function go(place) {
  if (place !== (location.hash || HOME)) history.pushState(null, "", place);
  dispatchEvent(new PopStateEvent("popstate"));
}

export const onArrival = (show) => addEventListener("popstate", show);
