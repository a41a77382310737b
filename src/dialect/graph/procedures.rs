//! The procedures that only read. An entry's detail lists the columns that it yields, where they are fixed.

use super::name_table::NameTable;

const CATALOG: &str = "db. labels:label propertyKeys:propertyKey relationshipTypes:relationshipType";

const NEO4J_OWN: &str = "dbms.components db. info ping schema.nodeTypeProperties schema.relTypeProperties \
    schema.visualization db.index. fulltext.listAvailableAnalyzers fulltext.queryNodes:node,score \
    fulltext.queryRelationships:relationship,score vector.queryNodes:node,score \
    vector.queryRelationships:relationship,score \
    apoc. help convert.toTree math.regr schema.nodes schema.relationships stats.degrees text.phoneticDelta \
    apoc.algo. allSimplePaths aStar aStarConfig cover dijkstra \
    apoc.coll. elements pairWithOffset partition split zipToRows \
    apoc.meta. data graph graphSample nodeTypeProperties relTypeProperties schema stats subGraph \
    apoc.neighbors. athop athop.count byhop byhop.count tohop tohop.count apoc.nodes. cycles get rels \
    apoc.path. expand expandConfig spanningTree subgraphAll subgraphNodes \
    gds. list graph.exists graph.list graph.nodeProperties.stream graph.nodeProperty.stream \
    graph.relationshipProperties.stream graph.relationshipProperty.stream graph.relationships.stream";

/// Each has the modes `stream` and `stats`, which return rows; `write` and `mutate` store them.
const GDS: &str = "gds. allShortestPaths allShortestPaths.delta allShortestPaths.dijkstra articleRank \
    articulationPoints bellmanFord betweenness bfs bridges closeness closeness.harmonic conductance dag.longestPath \
    dag.topologicalSort degree dfs eigenvector fastRP hashgnn hdbscan hits influenceMaximization.celf k1coloring kcore \
    kmeans knn knn.filtered labelPropagation leiden localClusteringCoefficient louvain maxkcut modularity \
    modularityOptimization node2vec nodeSimilarity nodeSimilarity.filtered pageRank randomWalk scaleProperties scc \
    shortestPath.astar shortestPath.dijkstra shortestPath.yens sllpa spanningTree steinerTree triangleCount wcc";

const FALKORDB_OWN: &str = "db. constraints indexes meta.stats dbms. functions procedures \
    db.idx. fulltext.queryNodes:node,score fulltext.queryRelationships:relationship,score vector.queryNodes:node,score \
    vector.queryRelationships:relationship,score \
    algo. betweenness:node,score BFS:nodes,edges labelPropagation:node,communityId MSF pageRank:node,score \
    SPpaths:path,pathWeight,pathCost SSpaths:path,pathWeight,pathCost WCC:node,componentId";

/// With those of the algo, fts and vector extensions.
const LADYBUG_OWN: &str = "catalog_version db_version projected_graph_info show_connection show_functions show_indexes \
    show_macros show_projected_graphs show_sequences show_tables stats_info table_info k_core_decomposition louvain \
    page_rank query_fts_index query_vector_index spanning_forest strongly_connected_components \
    strongly_connected_components_kosaraju weakly_connected_components";

const GRAFEO_OWN: &str = "grafeo. articulation_points bellman_ford betweenness_centrality:node_id,centrality \
    bfs:node_id,depth bridges closeness_centrality:node_id,centrality clustering_coefficient \
    connected_components:node_id,component_id degree_centrality dfs dijkstra floyd_warshall kcore kruskal \
    label_propagation:node_id,community_id labels louvain:node_id,community_id,modularity max_flow min_cost_max_flow \
    pagerank:node_id,score prim procedures propertyKeys relationshipTypes search.mmr search.text search.vector sssp \
    strongly_connected_components:node_id,component_id topological_sort";

const ULTIPA_OWN: &str = "algo. adamicadar apsp articlerank articulationpoints astar betweenness bfs bipartite bridges \
    celf cliquecount closeness commonneighbors conductance degree deltastepping dfs eccentricity eigenvector fastrp \
    graphcentrality graphsage hanp harmonic hashgnn hdbscan hits hyperanf inducedsubgraph k1coloring katz kcore \
    kedgeconnected khop_all khop_fast kmeans knn kspanningtree ktruss leiden line localclusteringcoefficient \
    longestpathdag louvain lpa maxflow maxkcut mincostflow modularity modularityopt mst node2vec pagerank pcohesion pcst \
    preferentialattachment randomwalk resourceallocation samecommunity scc shortestpath similarity similarityvec slpa \
    spfa sssp steiner struc2vec sybilrank textrank topologicalsort totalneighbors trianglecount wcc yens";

pub(super) static NEO4J: NameTable = NameTable::new(&[CATALOG, NEO4J_OWN]);
pub(super) static FALKORDB: NameTable = NameTable::new(&[CATALOG, FALKORDB_OWN]);
pub(super) static LADYBUG: NameTable = NameTable::new(&[LADYBUG_OWN]);
pub(super) static GRAFEO: NameTable = NameTable::new(&[CATALOG, GRAFEO_OWN]);
pub(super) static ULTIPA: NameTable = NameTable::new(&[ULTIPA_OWN]);

pub(super) static GDS_ALGORITHMS: NameTable = NameTable::new(&[GDS]);
pub(super) static NONE: NameTable = NameTable::new(&[]);
