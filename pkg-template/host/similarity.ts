// Similarity by the application's `embed`. Vectors are not stored, since they would outlive their embedding model.
type Embed = (texts: string[]) => Promise<number[][]>;

const MAX_CACHED_VECTORS = 4096;
const vectorCaches = new WeakMap<Embed, Map<string, number[]>>();

const computeDotProduct = (a: number[], b: number[]) =>
  a.reduce((sum, value, index) => sum + value * (b[index] ?? 0), 0);

/** Returns the cosine similarity of each of `texts` to `question`. */
export async function computeSimilarities(embed: Embed, question: string, texts: string[]): Promise<number[]> {
  const cached = vectorCaches.get(embed);
  const vectors = cached && cached.size < MAX_CACHED_VECTORS ? cached : new Map<string, number[]>();
  vectorCaches.set(embed, vectors);
  const missing = [...new Set([question, ...texts])].filter((text) => !vectors.has(text));
  const embeddings = missing.length > 0 ? await embed(missing) : [];
  if (embeddings.length !== missing.length)
    throw new Error(`it returned ${embeddings.length} vectors for ${missing.length} texts`);
  for (const [index, text] of missing.entries()) vectors.set(text, Array.from(embeddings[index] ?? []));
  const questionVector = vectors.get(question) ?? [];
  return texts.map((text) => {
    const vector = vectors.get(text) ?? [];
    return (
      computeDotProduct(questionVector, vector) /
        Math.sqrt(computeDotProduct(questionVector, questionVector) * computeDotProduct(vector, vector)) || 0
    );
  });
}
