// Small settings that survive a reload. Access to storage throws in a browser that blocks cookies.
type PreferenceName = "model" | "theme" | "dataset";
type StorageName = "localStorage" | "sessionStorage";

export function loadPreference(name: PreferenceName, storage: StorageName = "localStorage"): string | undefined {
  try {
    return window[storage].getItem(`querywright-${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** An undefined `value` removes the preference. */
export function savePreference(name: PreferenceName, value?: string, storage: StorageName = "localStorage"): void {
  try {
    if (value === undefined) window[storage].removeItem(`querywright-${name}`);
    else window[storage].setItem(`querywright-${name}`, value);
  } catch {
    // The setting still applies until the page is closed.
  }
}
