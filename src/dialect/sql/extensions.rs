//! The functions of PostgreSQL's extensions that change no state and read none of the application's tables.

use crate::text::WordSet;

/// Each extension's name, and its functions. `set_limit`, `AddGeometryColumn` and `ST_EstimatedExtent` are not pure,
/// nor is `ST_FromFlatGeobufToTable`, although PostGIS declares it IMMUTABLE.
const PURE_FUNCTIONS: [(&str, WordSet); 5] = [
    ("unaccent", WordSet("unaccent")),
    ("pg_trgm", WordSet("similarity word_similarity strict_word_similarity show_trgm")),
    (
        "fuzzystrmatch",
        WordSet(
            "soundex difference levenshtein levenshtein_less_equal metaphone dmetaphone dmetaphone_alt daitch_mokotoff",
        ),
    ),
    (
        "vector",
        WordSet(
            "l1_distance l2_distance cosine_distance inner_product hamming_distance jaccard_distance vector_dims \
            vector_norm l2_norm l2_normalize binary_quantize subvector",
        ),
    ),
    (
        "postgis",
        WordSet(
            "box2d box3d geography geometry geometrytype st_3ddistance st_3ddwithin st_3dintersects st_3dlength \
            st_addpoint st_affine st_angle st_area st_asbinary st_asencodedpolyline st_asewkb st_asewkt st_asgeojson \
            st_asgml st_askml st_aslatlontext st_asmvt st_asmvtgeom st_assvg st_astext st_azimuth st_boundary st_buffer \
            st_buildarea st_centroid st_clipbybox2d st_closestpoint st_clusterdbscan st_clusterintersecting \
            st_clusterkmeans st_clusterwithin st_collect st_collectionextract st_concavehull st_contains \
            st_containsproperly st_convexhull st_coorddim st_coveredby st_covers st_crosses st_delaunaytriangles \
            st_dfullywithin st_difference st_dimension st_disjoint st_distance st_distancesphere st_distancespheroid \
            st_dump st_dumppoints st_dumprings st_dumpsegments st_dwithin st_endpoint st_envelope st_equals st_expand \
            st_extent st_exteriorring st_flipcoordinates st_force2d st_force3d st_frechetdistance st_geogfromtext \
            st_geogfromwkb st_geographyfromtext st_geohash st_geometricmedian st_geometryfromtext st_geometryn \
            st_geometrytype st_geomfromewkb st_geomfromewkt st_geomfromgeohash st_geomfromgeojson st_geomfromtext \
            st_geomfromwkb st_hausdorffdistance st_hexagongrid st_interiorringn st_intersection st_intersects \
            st_isclosed st_iscollection st_isempty st_isring st_issimple st_isvalid st_isvaliddetail st_isvalidreason \
            st_length st_length2d st_lengthspheroid st_linefromtext st_lineinterpolatepoint st_linelocatepoint \
            st_linemerge st_linesubstring st_longestline st_m st_makebox2d st_makeenvelope st_makeline st_makepoint \
            st_makepolygon st_makevalid st_maxdistance st_minimumboundingcircle st_multi st_ndims st_npoints st_nrings \
            st_numgeometries st_numinteriorrings st_numpoints st_offsetcurve st_orderingequals st_orientedenvelope \
            st_overlaps st_perimeter st_point st_pointfromgeohash st_pointfromtext st_pointn st_pointonsurface \
            st_points st_pointz st_polygon st_polygonfromtext st_polygonize st_project st_reduceprecision st_relate \
            st_reverse st_rotate st_scale st_segmentize st_setsrid st_shortestline st_simplify \
            st_simplifypreservetopology st_snap st_snaptogrid st_split st_squaregrid st_srid st_startpoint \
            st_subdivide st_symdifference st_tileenvelope st_touches st_transform st_translate st_unaryunion st_union \
            st_voronoipolygons st_within st_x st_xmax st_xmin st_y st_ymax st_ymin st_z st_zmax st_zmin \
            st_3dextent st_collectionhomogenize st_geomfromgml st_geomfromkml st_linefromencodedpolyline \
            st_lineinterpolatepoints st_maximuminscribedcircle st_minimumboundingradius st_removerepeatedpoints \
            st_simplifyvw st_voronoilines",
        ),
    ),
];

/// Empty for an unknown `extension`.
pub(crate) fn get_pure_functions(extension: &str) -> impl Iterator<Item = &'static str> {
    let names = PURE_FUNCTIONS.iter().find(|(name, _)| *name == extension).map_or("", |(_, functions)| functions.0);
    names.split_ascii_whitespace()
}
