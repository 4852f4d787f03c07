import java.io.FileReader;
import weka.classifiers.trees.J48;
import weka.core.Instances;

/** Prints the best seconds of several fits, once the JVM is warm, and the number of leaves. */
public class J48Time {
  public static void main(String[] arguments) throws Exception {
    Instances rows = new Instances(new FileReader(arguments[0]));
    rows.setClassIndex(rows.numAttributes() - 1);
    J48 tree = new J48();
    double best = Double.MAX_VALUE;
    for (int round = 0; round < 8; round++) {
      long start = System.nanoTime();
      tree.buildClassifier(rows);
      best = Math.min(best, (System.nanoTime() - start) / 1e9);
    }
    System.out.println(best + " " + tree.measureNumLeaves());
  }
}
