/** A folded group opens again when it has news, which a new id brings about. An open one keeps its id, and with it the selection. */
export class GroupIds {
  private readonly groups = new Map<string, { id: string; newest?: string; isFolded: boolean }>();
  private count = 0;

  of(name: string, newest: string | undefined): string {
    const known = this.groups.get(name);
    const isKept = known && (!known.isFolded || known.newest === newest);
    const group = isKept ? { ...known, newest } : { id: `${name} ${this.count++}`, newest, isFolded: false };
    this.groups.set(name, group);
    return group.id;
  }

  setFolded(rowId: string, isFolded: boolean): void {
    for (const group of this.groups.values()) if (rowId.startsWith(`${group.id} `)) group.isFolded = isFolded;
  }
}
