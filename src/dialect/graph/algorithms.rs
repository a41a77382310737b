//! The engines' read-only algorithms, and the question keywords that select them.

/// One of an engine's own read-only algorithms.
pub(crate) struct Algorithm {
    pub name: &'static str,
    /// How to call it and what it yields, as a prompt shows it.
    pub signature: &'static str,
    pub summary: &'static str,
    topic: Topic,
}

impl Algorithm {
    /// GDS is optional, and runs only on a projected graph. `routines` and `modes` are the schema's.
    pub(crate) fn is_available(&self, routines: &[String], modes: &[String]) -> bool {
        !self.name.starts_with("gds.")
            || routines.iter().any(|name| name == self.name)
                && !modes.iter().any(|mode| mode == super::NO_PROJECTION_MODE)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Topic {
    Influence,
    Brokerage,
    Communities,
    Components,
    Paths,
    Neighbourhood,
    Similarity,
    Embeddings,
}

use Topic::*;

/// Comma-separated phrases, each matched at the start of a word. A trailing space requires a full-word match.
const TOPIC_KEYWORDS: [(Topic, &str); 8] = [
    (
        Influence,
        "influential,influencers ,most influence,by influence,pagerank,page rank,centrality,most central ,\
        most important node,most important people,most important person,key players",
    ),
    (Brokerage, "betweenness,bridge between,bridges between,bottleneck,gatekeeper,brokerage"),
    (
        Communities,
        "communities,community detection,community structure,same community,clusters ,clustering,louvain,\
        tightly knit,close knit,cliques",
    ),
    (Components, "connected component,disconnected ,islands of,isolated groups,separate groups"),
    (
        Paths,
        "shortest path,shortest route,shortest way,shortest chain,shortest connection,cheapest path,cheapest route,\
        fastest route,quickest route,path between,path from,route between,degrees of separation,fewest hops,\
        how many hops,dijkstra",
    ),
    (
        Neighbourhood,
        "neighbourhood of,neighborhood of,neighbourhood around,neighborhood around,hop ,hops of,hops from,\
        hops away,steps away,reachable,ego network",
    ),
    (Similarity, "similar to,most similar,similarity,most alike,nearest neighbo,jaccard"),
    (Embeddings, "embedding,node2vec,fastrp,vector search"),
];

/// The `algorithms` whose topic keywords occur in `question`.
pub(super) fn select_by_keywords(algorithms: &'static [Algorithm], question: &str) -> Vec<&'static Algorithm> {
    let mut words = String::from(" ");
    for word in question.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        words.extend([&word.to_ascii_lowercase(), " "]);
    }
    let words = words.replace(" hip hop ", " ");
    let contains_keyword =
        |keyword: &str| words.match_indices(keyword).any(|(offset, _)| words[..offset].ends_with(' '));
    let topics: Vec<Topic> = TOPIC_KEYWORDS
        .iter()
        .filter(|(_, keywords)| keywords.split(',').any(contains_keyword))
        .map(|keyword| keyword.0)
        .collect();
    algorithms.iter().filter(|algorithm| topics.contains(&algorithm.topic)).collect()
}

macro_rules! algorithms {
    ($($topic:ident $name:literal: $summary:literal, $signature:expr;)*) => {
        &[$(Algorithm { name: $name, signature: $signature, summary: $summary, topic: $topic },)*]
    };
}

macro_rules! gds {
    ($call:literal) => {
        // With no projection, `min` is null and the call fails, where LIMIT would return no rows.
        concat!("CALL gds.graph.list() YIELD graphName AS name WITH min(name) AS graphName CALL gds.", $call)
    };
}

pub(super) static NEO4J: &[Algorithm] = algorithms! {
    Influence "gds.pageRank.stream": "Influence",
        gds!("pageRank.stream(graphName) YIELD nodeId, score RETURN gds.util.asNode(nodeId), score");
    Influence "degree": "Influence as the number of incoming relationships", DEGREE;
    Brokerage "gds.betweenness.stream": "Nodes on many shortest paths",
        gds!("betweenness.stream(graphName) YIELD nodeId, score RETURN gds.util.asNode(nodeId), score");
    Communities "gds.louvain.stream": "Communities",
        gds!("louvain.stream(graphName) YIELD nodeId, communityId RETURN gds.util.asNode(nodeId), communityId");
    Components "gds.wcc.stream": "Connected components",
        gds!("wcc.stream(graphName) YIELD nodeId, componentId RETURN gds.util.asNode(nodeId), componentId");
    Paths "shortestPath": "The path with the fewest hops",
        "MATCH p = shortestPath((a:Label)-[:TYPE*..15]-(b:Label)) WHERE a <> b RETURN p";
    Paths "apoc.algo.dijkstra": "The path of least weight; needs APOC",
        "MATCH (a:Label), (b:Label) CALL apoc.algo.dijkstra(a, b, 'TYPE', 'weight') YIELD path, weight RETURN path, weight";
    Neighbourhood "neighbourhood": "Nodes within some hops", "MATCH (a:Label)-[:TYPE*1..2]-(b) RETURN DISTINCT b";
    Similarity "gds.nodeSimilarity.stream": "Nodes with shared neighbours",
        gds!("nodeSimilarity.stream(graphName) YIELD node1, node2, similarity RETURN gds.util.asNode(node1), \
            gds.util.asNode(node2), similarity");
    Similarity "shared neighbours": "Nodes with the most neighbours in common", SHARED_NEIGHBOURS;
    Embeddings "vector.similarity.cosine": "Likeness of stored vectors",
        "MATCH (a:Label), (b:Label) RETURN b, vector.similarity.cosine(a.vector, b.vector) AS score";
    Embeddings "gds.fastRP.stream": "Computes embeddings",
        gds!("fastRP.stream(graphName, {embeddingDimension: 64}) YIELD nodeId, embedding RETURN nodeId, embedding");
};

pub(super) static FALKORDB: &[Algorithm] = algorithms! {
    Influence "algo.pageRank": "Influence; null for any label or type",
        "CALL algo.pageRank('Label', 'TYPE') YIELD node, score RETURN node, score";
    Brokerage "algo.betweenness": "Nodes on many shortest paths",
        "CALL algo.betweenness({nodeLabels: ['Label'], relationshipTypes: ['TYPE']}) YIELD node, score RETURN node, score";
    Communities "algo.labelPropagation": "Communities",
        "CALL algo.labelPropagation({nodeLabels: ['Label'], relationshipTypes: ['TYPE']}) YIELD node, communityId \
            RETURN node, communityId";
    Components "algo.WCC": "Connected components",
        "CALL algo.WCC({nodeLabels: ['Label'], relationshipTypes: ['TYPE']}) YIELD node, componentId RETURN node, componentId";
    Paths "algo.SPpaths": "The shortest path; without weightProp, by hops",
        "MATCH (a:Label), (b:Label) WHERE a <> b CALL algo.SPpaths({sourceNode: a, targetNode: b, relTypes: ['TYPE'], \
            relDirection: 'both', weightProp: 'weight'}) YIELD path, pathWeight RETURN path, pathWeight";
    Neighbourhood "algo.BFS": "Nodes within some outgoing hops",
        "MATCH (a:Label) CALL algo.BFS(a, 2, 'TYPE') YIELD nodes RETURN nodes";
    Similarity "shared neighbours": "Nodes with the most neighbours in common", SHARED_NEIGHBOURS;
    Embeddings "vec.cosineDistance": "Distance of stored vectors",
        "MATCH (a:Label), (b:Label) RETURN b, vec.cosineDistance(a.vector, b.vector) AS distance";
};

const DEGREE: &str = "MATCH (a:Label)<-[r:TYPE]-() RETURN a, count(r) AS degree";
const SHARED_NEIGHBOURS: &str =
    "MATCH (a:Label)-[:TYPE]-(x)-[:TYPE]-(b:Label) WHERE a <> b RETURN b, count(DISTINCT x) AS shared";

/// Its algorithm extension needs a projected graph, which a read cannot make.
pub(super) static LADYBUG: &[Algorithm] = algorithms! {
    Influence "degree": "Influence as the number of incoming relationships", DEGREE;
    Paths "SHORTEST": "The path with the fewest hops", "MATCH p = (a:Label)-[:TYPE* SHORTEST 1..15]-(b:Label) RETURN p";
    Paths "WSHORTEST": "The path of least weight",
        "MATCH p = (a:Label)-[r:TYPE* WSHORTEST(weight)]->(b:Label) RETURN p, cost(r)";
    Neighbourhood "neighbourhood": "Nodes within some hops",
        "MATCH (a:Label)-[r:TYPE* SHORTEST 1..2]-(b:Label) RETURN b, length(r)";
    Similarity "shared neighbours": "Nodes with the most neighbours in common", SHARED_NEIGHBOURS;
    Embeddings "array_cosine_similarity": "Likeness of stored vectors",
        "MATCH (a:Label), (b:Label) RETURN b, array_cosine_similarity(a.vector, b.vector) AS score";
};

macro_rules! per_node {
    ($name:literal, $column:literal) => {
        concat!(
            "CALL grafeo.",
            $name,
            "() YIELD node_id, ",
            $column,
            " RETURN node_id, ",
            $column,
            " NEXT MATCH (n:Label) WHERE id(n) = node_id RETURN n, ",
            $column
        )
    };
}

pub(super) static GRAFEO: &[Algorithm] = algorithms! {
    Influence "grafeo.pagerank": "Influence", per_node!("pagerank", "score");
    Brokerage "grafeo.betweenness_centrality": "Nodes on many shortest paths", per_node!("betweenness_centrality", "centrality");
    Communities "grafeo.louvain": "Communities", per_node!("louvain", "community_id");
    Components "grafeo.connected_components": "Connected components", per_node!("connected_components", "component_id");
    Paths "ANY SHORTEST": "The path with the fewest hops", "MATCH p = ANY SHORTEST (a:Label)-[:TYPE]-{1,15}(b:Label) RETURN p";
    Neighbourhood "neighbourhood": "Nodes within some hops", "MATCH (a:Label)-[:TYPE]-{1,2}(b) WHERE a <> b RETURN DISTINCT b";
    Similarity "shared neighbours": "Nodes with the most neighbours in common", SHARED_NEIGHBOURS;
    Embeddings "cosine_similarity": "Likeness of stored vectors",
        "MATCH (a:Label), (b:Label) RETURN b, cosine_similarity(a.vector, b.vector) AS score";
};

pub(super) static ULTIPA: &[Algorithm] = algorithms! {
    Influence "algo.pagerank": "Influence; nodeId is a node's _id", "CALL algo.pagerank() YIELD nodeId, score";
    Brokerage "algo.betweenness": "Nodes on many shortest paths", "CALL algo.betweenness()";
    Communities "algo.louvain": "Communities; nodeId is a node's _id", "CALL algo.louvain() YIELD nodeId, community";
    Components "algo.wcc": "Connected components", "CALL algo.wcc()";
    Paths "algo.shortestpath": "The path of least weight between two _ids",
        "CALL algo.shortestpath({source: 'id', target: 'id', weight: 'weight'}) YIELD nodeId, cost, index, path";
    Neighbourhood "algo.khop_fast": "How many nodes lie within some hops of an _id",
        "CALL algo.khop_fast({startNode: 'id', maxHops: 2}) YIELD count, hops";
    Similarity "algo.similarity": "Likeness of given _ids",
        "CALL algo.similarity({type: 'jaccard', ids: ['id'], ids2: ['id']}) YIELD node1, node2, similarity";
    Similarity "algo.knn": "Each node's most similar nodes",
        "CALL algo.knn({k: 5, metric: 'jaccard'}) YIELD node1, node2, similarity, rank";
    Embeddings "algo.node2vec": "Computes embeddings by random walks", "CALL algo.node2vec({dimensions: 64}) YIELD nodeId, embedding";
    Embeddings "algo.fastrp": "Computes embeddings by random projection", "CALL algo.fastrp()";
};

#[cfg(test)]
mod tests {
    use super::*;

    fn select_algorithm_names(question: &str) -> Vec<&'static str> {
        select_by_keywords(ULTIPA, question).iter().map(|algorithm| algorithm.name).collect()
    }

    #[test]
    fn structural_questions_select_algorithms() {
        assert_eq!(select_algorithm_names("Who are the most INFLUENTIAL users?"), ["algo.pagerank"]);
        assert_eq!(
            select_algorithm_names("Find communities, and the shortest path from A to B"),
            ["algo.louvain", "algo.shortestpath"]
        );
        assert_eq!(select_algorithm_names("Alice's 2-hop neighbours"), ["algo.khop_fast"]);
        assert_eq!(select_algorithm_names("Which films are similar to Heat?"), ["algo.similarity", "algo.knn"]);
    }

    #[test]
    fn ordinary_questions_select_no_algorithms() {
        for question in [
            "Names of Alice's friends",
            "What is the shortest film?",
            "Shops near Central Station",
            "Hip-hop albums by Hope",
            "Who works at the community centre?",
            "Which neighborhood has the most cafés?",
        ] {
            assert!(select_algorithm_names(question).is_empty(), "{question}");
        }
    }
}
