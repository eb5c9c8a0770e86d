/** A stand-in for `localStorage`. As in a browser, its items are its enumerable properties. */
export class BrowserStorage {
  getItem(name) {
    return Object.hasOwn(this, name) ? this[name] : null;
  }

  setItem(name, value) {
    this[name] = value;
  }

  removeItem(name) {
    delete this[name];
  }
}
