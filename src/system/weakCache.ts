/** Gives the same object for a key for as long as anybody else holds it. */
export class WeakCache<T extends object> {
  private readonly held = new Map<string, WeakRef<T>>();
  private readonly collected = new FinalizationRegistry<string>(key => {
    if (!this.held.get(key)?.deref()) this.held.delete(key);
  });

  constructor(private readonly make: (key: string) => T) {}

  get keys(): string[] {
    return [...this.held.keys()];
  }

  get(key: string): T {
    const known = this.held.get(key)?.deref();
    if (known) return known;
    const value = this.make(key);
    this.held.set(key, new WeakRef(value));
    this.collected.register(value, key);
    return value;
  }
}
