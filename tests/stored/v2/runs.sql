BEGIN TRANSACTION;
CREATE TABLE leafwise_alerts (
	run_id INTEGER, 
	kind TEXT, 
	column_name TEXT, 
	stops BOOLEAN, 
	message TEXT
);
CREATE TABLE leafwise_drift (
	run_id INTEGER, 
	model INTEGER, 
	column_name TEXT, 
	used BOOLEAN, 
	psi DOUBLE, 
	blanks DOUBLE, 
	training_blanks DOUBLE, 
	unseen DOUBLE, 
	scale DOUBLE
);
INSERT INTO "leafwise_drift" VALUES(1,1,'monthly_fee',1,0.12727859670245606,0.0,0.0,NULL,1.0050191520274734);
INSERT INTO "leafwise_drift" VALUES(1,1,'support_calls',1,0.057599322497137624,0.0,0.0,NULL,1.0);
INSERT INTO "leafwise_drift" VALUES(1,1,'age',1,0.10780843511325781,0.0625,0.04,NULL,1.0);
INSERT INTO "leafwise_drift" VALUES(1,1,NULL,1,0.04259998522456112,0.0,0.0,NULL,NULL);
INSERT INTO "leafwise_drift" VALUES(2,1,'monthly_fee',1,0.12727859670245606,0.0,0.0,NULL,1.0050191520274734);
INSERT INTO "leafwise_drift" VALUES(2,1,'support_calls',1,0.057599322497137624,0.0,0.0,NULL,1.0);
INSERT INTO "leafwise_drift" VALUES(2,1,'age',1,0.10780843511325781,0.0625,0.04,NULL,1.0);
INSERT INTO "leafwise_drift" VALUES(2,1,NULL,1,0.04259998522456112,0.0,0.0,NULL,NULL);
CREATE TABLE leafwise_jobs (
	job TEXT NOT NULL, 
	model INTEGER, 
	scores_run INTEGER, 
	PRIMARY KEY (job)
);
INSERT INTO "leafwise_jobs" VALUES('job',1,1);
CREATE TABLE leafwise_metrics (
	run_id INTEGER, 
	model INTEGER, 
	scope TEXT, 
	name TEXT, 
	value DOUBLE, 
	low DOUBLE, 
	high DOUBLE
);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','auc',0.68022916666666666,0.58600879763630953,0.77444953569702379);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','accuracy',0.825,0.76635568851751001,0.87139484933726674);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','precision',0.62962962962962965,0.44229234412102392,0.784674870390344);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','recall',0.40476190476190477,0.27042861147481334,0.55505687249960645);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','specificity',0.93670886075949367,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','f1',0.49275362318840582,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','kappa',0.39299340964273311,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','average_precision',0.46684430438842195,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','log_loss',0.98358550128564426,0.37412131808118,1.5930496844901085);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','brier',0.14981457439355256,0.11124704150667449,0.18838210728043064);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','lift',3.0701282051282046,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'validation','top_fifth',0.44453846153846149,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','auc',0.59382901020694823,0.38663873611925304,0.80101928429464342);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','accuracy',0.70000000000000007,0.5424264332953036,0.8211973720566822);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','precision',0.33333333333333332,0.098999548399219095,0.69468110466952115);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','recall',0.22033898305084748,0.064097232042785557,0.5383560773953977);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','specificity',0.85635359116022092,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','f1',0.26530612244897961,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','kappa',0.086584205518553795,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','average_precision',0.29779624800811244,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','log_loss',1.0501937963896331,0.0,2.3350428661232017);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','brier',0.21507874530770602,0.12005073928792939,0.31010675132748267);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','lift',1.3559322033898302,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','top_fifth',0.27716849451645065,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','rows',60.0,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','mean_score',0.25107713884992994,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'outcomes','mean_actual',0.24583333333333335,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'campaign','treated_rows',20.0,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'campaign','treated_mean',0.4,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'campaign','control_rows',6.0,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'campaign','control_mean',0.33333333333333332,NULL,NULL);
INSERT INTO "leafwise_metrics" VALUES(1,1,'campaign','effect',0.066666666666666707,-0.359295170476294,0.42747698865811223);
CREATE TABLE leafwise_models (
	run_id INTEGER, 
	job TEXT, 
	model INTEGER, 
	kind TEXT, 
	promoted BOOLEAN, 
	verdict TEXT, 
	row_count BIGINT, 
	recipe TEXT, 
	fingerprint TEXT, 
	content TEXT, 
	baseline TEXT, 
	seen_by TEXT, 
	seen_column TEXT, 
	seen BLOB, 
	UNIQUE (job, model)
);
INSERT INTO "leafwise_models" VALUES(1,'job',1,'tree',1,'Trained model 1, as the job had none. Its validated AUC is 0.680.',200,'d933be9c201127af571b00e82aa32730','050baeceb4425775045f98be311ae4bb','{
 "format": "leafwise-model",
 "version": 2,
 "kind": "tree",
 "schema": {
  "source": "history.csv",
  "rows": 200,
  "columns": [
   {
    "name": "months_subscribed",
    "kind": "number",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": [
     5.0,
     9.0,
     12.0,
     14.0,
     19.0,
     24.0,
     29.0,
     35.0,
     57.0
    ]
   },
   {
    "name": "contract",
    "kind": "category",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": []
   },
   {
    "name": "plan",
    "kind": "category",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": []
   },
   {
    "name": "monthly_fee",
    "kind": "number",
    "format": ".",
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": [
     -130.0,
     240.0
    ],
    "magnitudes": [
     22.1,
     24.7,
     27.5,
     32.7,
     41.2,
     44.7,
     48.9,
     69.4,
     75.7
    ]
   },
   {
    "name": "autopay",
    "kind": "category",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": []
   },
   {
    "name": "support_calls",
    "kind": "number",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": [
     -20.0,
     30.0
    ],
    "magnitudes": [
     1.0,
     1.0,
     1.0,
     1.0,
     1.0,
     2.0,
     2.0,
     3.0,
     4.0
    ]
   },
   {
    "name": "age",
    "kind": "number",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": true,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": [
     -120.0,
     220.0
    ],
    "magnitudes": [
     23.0,
     31.0,
     37.0,
     41.0,
     44.0,
     48.0,
     51.0,
     57.0,
     64.0
    ]
   },
   {
    "name": "region",
    "kind": "category",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": []
   },
   {
    "name": "days since joined",
    "kind": "number",
    "format": null,
    "categories": [],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": {
     "operator": "days",
     "operands": [
      {
       "name": "joined",
       "kind": "date",
       "format": "%Y-%m-%d",
       "categories": [],
       "spellings": {},
       "missing": [],
       "has_blanks": false,
       "is_flag": false,
       "is_fraction": false,
       "unit": null,
       "is_ornate": false,
       "zone": null,
       "exact": false,
       "expression": null,
       "limits": null,
       "magnitudes": []
      }
     ],
     "reference": {
      "day": "2026-06-11",
      "anchor": {
       "name": "joined",
       "kind": "date",
       "format": "%Y-%m-%d",
       "categories": [],
       "spellings": {},
       "missing": [],
       "has_blanks": false,
       "is_flag": false,
       "is_fraction": false,
       "unit": null,
       "is_ornate": false,
       "zone": null,
       "exact": false,
       "expression": null,
       "limits": null,
       "magnitudes": []
      },
      "anchor_latest": "2026-06-11",
      "anchor_mean_age": 729.6150000000016,
      "is_stated": false
     }
    },
    "limits": null,
    "magnitudes": []
   }
  ],
  "count": null,
  "weight": null,
  "set_aside": [
   {
    "column": "customer_id",
    "reason": "id",
    "detail": ""
   },
   {
    "column": "joined",
    "reason": "raw date",
    "detail": ""
   }
  ],
  "notes": [
   "Counted the time from each date to 2026-06-11, the latest joined (see --as-of)."
  ],
  "layout": {
   "names": [
    "customer_id",
    "joined",
    "months_subscribed",
    "contract",
    "plan",
    "monthly_fee",
    "autopay",
    "support_calls",
    "age",
    "region",
    "churned"
   ],
   "header": true,
   "delimiter": ",",
   "encoding": null,
   "sheet": null,
   "target": "churned"
  },
  "target": {
   "column": {
    "name": "churned",
    "kind": "category",
    "format": null,
    "categories": [
     "no",
     "yes"
    ],
    "spellings": {},
    "missing": [],
    "has_blanks": false,
    "is_flag": false,
    "is_fraction": false,
    "unit": null,
    "is_ornate": false,
    "zone": null,
    "exact": false,
    "expression": null,
    "limits": null,
    "magnitudes": []
   },
   "classes": [
    "no",
    "yes"
   ],
   "positive": 1,
   "center": 0.0,
   "spread": 0.0,
   "shares": [
    0.79,
    0.21
   ],
   "against_rest": false,
   "is_positive_uncertain": false
  },
  "checksums": [
   89106276
  ],
  "structure": {
   "key": [],
   "key_kind": "column",
   "rows_per_entity": 1.0,
   "time": null,
   "period": null,
   "gap": 0.0,
   "may_need_gap": false
  }
 },
 "policy": {
  "costs": {},
  "contact_cost": null,
  "value": null,
  "success_rate": null,
  "budget": null,
  "top": null,
  "base_rate": null
 },
 "predictor": {
  "nodes": [
   {
    "parent": -1,
    "when": null,
    "sums": [
     158.0,
     42.0
    ],
    "estimate": [
     0.79,
     0.21
    ]
   },
   {
    "parent": 0,
    "when": {
     "column": "support_calls",
     "test": {
      "above": null,
      "up_to": 2.0
     },
     "blank": true
    },
    "sums": [
     146.0,
     23.0
    ],
    "estimate": [
     0.863905325443787,
     0.13609467455621302
    ]
   },
   {
    "parent": 0,
    "when": {
     "column": "support_calls",
     "test": {
      "above": 2.0,
      "up_to": null
     },
     "blank": false
    },
    "sums": [
     12.0,
     19.0
    ],
    "estimate": [
     0.3870967741935484,
     0.6129032258064516
    ]
   },
   {
    "parent": 1,
    "when": {
     "column": "monthly_fee",
     "test": {
      "above": null,
      "up_to": 71.2
     },
     "blank": true
    },
    "sums": [
     126.0,
     12.0
    ],
    "estimate": [
     0.9130434782608695,
     0.08695652173913043
    ]
   },
   {
    "parent": 1,
    "when": {
     "column": "monthly_fee",
     "test": {
      "above": 71.2,
      "up_to": null
     },
     "blank": false
    },
    "sums": [
     20.0,
     11.0
    ],
    "estimate": [
     0.6451612903225806,
     0.3548387096774194
    ]
   },
   {
    "parent": 2,
    "when": {
     "column": "age",
     "test": {
      "above": null,
      "up_to": 22.0
     },
     "blank": false
    },
    "sums": [
     6.0,
     0.0
    ],
    "estimate": [
     1.0,
     0.0
    ]
   },
   {
    "parent": 2,
    "when": {
     "column": "age",
     "test": {
      "above": 22.0,
      "up_to": null
     },
     "blank": true
    },
    "sums": [
     6.0,
     19.0
    ],
    "estimate": [
     0.24,
     0.76
    ]
   }
  ],
  "making": {
   "options": {
    "max_leaves": null,
    "max_depth": 2,
    "min_leaf": 1,
    "purity": null,
    "min_gain": 0.0,
    "criterion": "gini",
    "multiway": false,
    "intervals": false,
    "smoothing": 0.0,
    "guarded": false,
    "lookahead": true,
    "pruning": null,
    "confidence": 0.25,
    "alpha": null,
    "seed": 0
   },
   "pruning": [],
   "names": {},
   "by_hand": []
  }
 }
}
','{"columns": {"monthly_fee": {"edges": [22.13, 24.69, 27.5, 32.73, 41.23, 44.74, 48.92, 69.4, 75.71], "codes": null, "counts": [0, 21, 20, 20, 20, 20, 20, 20, 20, 20, 19], "sizes": [22.13, 24.69, 27.5, 32.73, 41.23, 44.74, 48.92, 69.4, 75.71], "lone": 0.0}, "support_calls": {"edges": [-5e-324, 0.0, 0.9999999999999999, 1.0, 2.0, 3.0], "codes": null, "counts": [0, 0, 89, 0, 57, 23, 15, 16], "sizes": [1.0, 1.0, 1.0, 1.0, 1.0, 2.0, 2.0, 3.0, 4.0], "lone": 0.0}, "age": {"edges": [23.0, 31.0, 37.0, 41.0, 44.0, 48.0, 51.0, 57.0, 64.0], "codes": null, "counts": [8, 20, 21, 20, 23, 17, 15, 20, 22, 17, 17], "sizes": [23.0, 31.0, 37.0, 41.0, 44.0, 48.0, 51.0, 57.0, 64.0], "lone": 0.0}}, "score": {"edges": [0.08695652173913042, 0.08695652173913043, 0.3548387096774194, 0.76], "codes": null, "counts": [0, 6, 138, 31, 25, 0], "sizes": [], "lone": 0.0}}','name','customer_id',X'1B9B45009114B4035AE4B703DB138704D6B1D0057F816106C192FA07E5B54F08F826110E0805880E97B1640F4F18720F00740711D055CC1122EDD112F685151317786413720B3514E4F64A15FD123B17BC40ED19ECBE421A5191861B47ED2E1C8EDCEB1CD44C141E6E566F1E75B86A20835C9B239684DA28029F062A3E0B132B5B03822B98C4C52ED43B352FC2CB672F1933DA2FF0147E32CCF77A378B6F6B38C284C838301EC93864A87B3936CBC03A494FAC3B77D38D3C9680583F5D3F7E3F1ED2DB3F8679174296285442BBB85F437547624A1E96BF4A0024AB4D5AACD34D8C1BFA4D6038264FD90D8B5023F22A516C3B2752ED5E8752335E7B582F95C25828F0875AADEDE55A2B1B6B5B4FC7945CF0C1AC5C8D3DF65CE786865E51DBD35EB2D7175FCB37A25FE1BD526251DD3E6347688B6631794F6810B6B668EE8ABE6A480F0A6C37F65270CC867871F9951F7214EC6F7260E5B572955A557309C8C573DC221E7565C5EB752F9369774D0EE8783856C079A2E7977A5567B97ABE6C017B795D4C7C63BF667CFD7A037DDA33CB7D01646A7EBB92577F21FB5A7F5334748014A0C9822F49CD85A1FBF986667A8C870742048A495F8F8BE3AF6C8C42CFBC8DC91BBE90CD19EA90D6577191DA80E9923F0F1794AFAC1D9750B993979CABB29862A5AA997107779C9F708F9C6F3A5A9D6EE0199E24F65B9FF22E50A0DB0DA1A37085D0A3FDB230A41F0488A639CB0AA8525D5FA865B96DA8DB8FAFA947D7CCA9BDFD72AC457649AD211641AE1B229EAEEE0272AF24AE05B5D7D60CB58AF993B619F50FB870D080B8D2DC8FB8AF6D0AB9636B27B9B0D9A7B942ED02BAB0943DBA392CE7BBBB9CABBCCFEE66BFB26947C16B6862C29A10C6C30A7FFEC3456E8CC483FB00C5D38CF1C5A1E8C3C85B93F9C82288E7CA8A9B36CC77E3E6CC07CEC1D0AF1047D5D03F7CD6BA42DED78C15A0D9D247DAD909C4B5DCA9A9E4DC2BF43BDEB76031E01F3DEEE12ADAD7E4BF9004E9B77C77EAE6FEACEA6A7A7EEB80520EEFB349DCEFBA0087F2BE486EF30A9380F361F86DF57A66EEF5DAAC76F6320077F655BAB1F8FE53D6F859A3B0F9566F19FA7BE8BAFA15A6CDFCEEA6F0FD6A5C3FFF');
CREATE TABLE leafwise_outcomes (
	run_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	outcome TEXT, 
	actual DOUBLE, 
	PRIMARY KEY (run_id, position)
)
 WITHOUT ROWID

;
INSERT INTO "leafwise_outcomes" VALUES(1,1,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,2,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,3,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,4,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,5,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,6,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,7,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,8,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,9,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,10,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,11,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,12,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,13,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,14,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,15,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,16,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,17,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,18,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,19,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,20,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,21,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,22,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,23,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,24,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,25,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,26,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,27,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,28,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,29,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,30,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,31,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,32,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,33,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,34,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,35,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,36,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,37,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,38,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,39,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,40,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,41,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,42,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,43,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,44,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,45,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,46,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,47,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,48,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,49,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,50,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,51,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,52,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,53,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,54,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,55,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,56,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,57,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,58,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,59,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,60,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,61,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,62,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,63,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,64,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,65,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,66,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,67,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,68,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,69,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,70,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,71,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,72,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,73,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,74,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,75,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,76,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,77,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,78,'no',0.0);
INSERT INTO "leafwise_outcomes" VALUES(1,79,'yes',1.0);
INSERT INTO "leafwise_outcomes" VALUES(1,80,'no',0.0);
CREATE TABLE leafwise_runs (
	run_id INTEGER NOT NULL, 
	job TEXT NOT NULL, 
	status TEXT NOT NULL, 
	as_of DATE NOT NULL, 
	started_at DATETIME NOT NULL, 
	finished_at DATETIME, 
	settings TEXT NOT NULL, 
	fingerprint TEXT, 
	outcomes_fingerprint TEXT, 
	scoring_key TEXT, 
	delivery TEXT, 
	model INTEGER, 
	scores_run INTEGER, 
	row_count BIGINT, 
	acted BIGINT, 
	withheld BIGINT, 
	message TEXT, 
	PRIMARY KEY (run_id)
);
INSERT INTO "leafwise_runs" VALUES(1,'job','published','2026-01-01','2027-01-07 17:58:17.864784','2027-01-07 17:58:17.998549','{"target": "churned", "id": "customer_id", "training": {"data": "history.csv"}, "new": {"data": "new.csv"}, "outcomes": {"data": "outcomes.csv", "after_days": 0}, "model": {"kind": "cart", "max_depth": 2}, "decisions": {"top": 20, "control": 0.3}, "output": {"to": "calls.csv"}}','81c7309a9aef17e62bee2eb1ba27f486','0f70d699bf683eb170d29da3bf356161','a43124ddc827a04cd11714071ec6e182','{"staged": "/srv/churn/.leafwise-78222ca56142/1-calls.csv", "to": "/srv/churn/calls.csv", "table": null}',1,1,80,20,6,'Trained model 1, as the job had none. Its validated AUC is 0.680.');
INSERT INTO "leafwise_runs" VALUES(2,'job','published','2026-02-01','2027-01-07 17:58:18.015453','2027-01-07 17:58:18.084835','{"target": "churned", "id": "customer_id", "training": {"data": "history.csv"}, "new": {"data": "new.csv"}, "outcomes": {"data": "outcomes.csv", "after_days": 0}, "model": {"kind": "cart", "max_depth": 2}, "decisions": {"top": 20, "control": 0.3}, "output": {"to": "calls.csv"}}','81c7309a9aef17e62bee2eb1ba27f486','704d7c9d1e7cc2d9556912076d5f2c9d','a43124ddc827a04cd11714071ec6e182','{"staged": "/srv/churn/.leafwise-78222ca56142/2-calls.csv", "to": "/srv/churn/calls.csv", "table": null}',1,1,80,20,6,'Joined 80 outcomes to the scores of run 1. Run 1 scored these rows alike, so no scores were added.');
CREATE TABLE leafwise_schema (
	version INTEGER NOT NULL
);
INSERT INTO "leafwise_schema" VALUES(1);
CREATE TABLE leafwise_scores (
	run_id INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	id TEXT, 
	prediction TEXT, 
	score DOUBLE, 
	segment INTEGER, 
	action TEXT, 
	treated BOOLEAN, 
	expected_value DOUBLE, 
	known BOOLEAN, 
	reason TEXT, 
	warning TEXT, 
	PRIMARY KEY (run_id, position)
)
 WITHOUT ROWID

;
INSERT INTO "leafwise_scores" VALUES(1,1,'C00218','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,2,'C00223','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,3,'C00240','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,4,'C00204','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,5,'C00232','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,6,'C00215','yes',0.76,4,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,7,'C00235','yes',0.76,4,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,8,'C00280','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,9,'C00277','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,10,'C00260','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,11,'C00276','yes',0.76,4,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,12,'C00271','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,13,'C00231','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,14,'C00246','yes',0.76,4,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,15,'C00253','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,16,'C00266','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,17,'C00226','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,18,'C00244','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,19,'C00217','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,20,'C00201','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,21,'C00251','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,22,'C00221','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,23,'C00208','no',0.35483870967741937,2,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,24,'C00275','no',0.35483870967741937,2,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,25,'C00272','no',0.35483870967741937,2,'control',0,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,26,'C00267','no',0.35483870967741937,2,'act',1,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,27,'C00210','no',0.35483870967741937,2,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,28,'C00209','no',0.35483870967741937,2,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,29,'C00211','no',0.35483870967741937,2,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,30,'C00237','no',0.35483870967741937,2,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,31,'C00257','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,32,'C00254','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,33,'C00205','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,34,'C00214','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,35,'C00233','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,36,'C00206','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,37,'C00243','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,38,'C00224','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,39,'C00269','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,40,'C00239','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,41,'C00236','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,42,'C00225','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,43,'C00258','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,44,'C00241','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,45,'C00202','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,46,'C00216','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,47,'C00259','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,48,'C00273','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,49,'C00274','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,50,'C00248','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,51,'C00268','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,52,'C00238','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,53,'C00255','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,54,'C00228','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,55,'C00227','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,56,'C00229','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,57,'C00245','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,58,'C00252','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,59,'C00219','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,60,'C00213','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,61,'C00263','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,62,'C00249','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,63,'C00212','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,64,'C00279','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,65,'C00256','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,66,'C00261','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,67,'C00278','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,68,'C00230','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,69,'C00250','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,70,'C00203','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,71,'C00242','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,72,'C00262','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,73,'C00220','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,74,'C00270','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,75,'C00265','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,76,'C00247','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,77,'C00234','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,78,'C00222','no',0.086956521739130432,1,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,79,'C00264','no',0.0,3,'skip',NULL,NULL,0,NULL,NULL);
INSERT INTO "leafwise_scores" VALUES(1,80,'C00207','no',0.0,3,'skip',NULL,NULL,0,NULL,NULL);
CREATE TABLE leafwise_segments (
	run_id INTEGER, 
	segment INTEGER, 
	name TEXT, 
	rule TEXT, 
	row_count BIGINT, 
	mean_score DOUBLE
);
INSERT INTO "leafwise_segments" VALUES(1,1,NULL,'support_calls is at most 2 and monthly_fee is at most 71.2',48,0.086956521739130432);
INSERT INTO "leafwise_segments" VALUES(1,2,NULL,'support_calls is at most 2 and monthly_fee is over 71.2',16,0.35483870967741937);
INSERT INTO "leafwise_segments" VALUES(1,3,NULL,'support_calls is over 2 and age is at most 22',2,0.0);
INSERT INTO "leafwise_segments" VALUES(1,4,NULL,'support_calls is over 2 and (age is over 22, or blank)',14,0.76);
CREATE INDEX ix_leafwise_models_run_id ON leafwise_models (run_id);
CREATE INDEX ix_leafwise_metrics_run_id ON leafwise_metrics (run_id);
CREATE INDEX ix_leafwise_drift_run_id ON leafwise_drift (run_id);
CREATE INDEX ix_leafwise_alerts_run_id ON leafwise_alerts (run_id);
CREATE INDEX ix_leafwise_segments_run_id ON leafwise_segments (run_id);
CREATE VIEW leafwise_current_scores AS
SELECT jobs.job, scores.run_id, scores.position, scores.id, scores.prediction, scores.score,
  scores.segment, segments.name AS segment_name, scores.action, scores.expected_value,
  COALESCE(scores.reason, segments.rule) AS reason, scores.warning
FROM leafwise_jobs AS jobs
JOIN leafwise_scores AS scores ON scores.run_id = jobs.scores_run
LEFT JOIN leafwise_segments AS segments
  ON segments.run_id = scores.run_id AND segments.segment = scores.segment;
COMMIT;
