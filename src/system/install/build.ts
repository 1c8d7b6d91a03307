export interface Build {
  version: string;
  /** Differs whenever the code does, also within one version. */
  id: string;
}

/** Filled in by the bundler. */
declare const BUILD: Build;

export const build: Build = BUILD;
